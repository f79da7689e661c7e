package gateway

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func seckillVoucher(shop int, begin, end string) string {
	return fmt.Sprintf(`{"shopId": %d, "title": "100元代金券", "subTitle": "周一至周五", "rules": "全场通用\n无需预约", "payValue": 8000,
		"actualValue": "10000", "type": 1, "stock": 1, "beginTime": %q, "endTime": %q, "createTime": null}`, shop, begin, end)
}

func (r reply) data() string {
	r.t.Helper()
	require.Equal(r.t, "true", r.ok().at("success"), r.text)
	return r.at("data")
}

func (r reply) errorMsg() string {
	r.t.Helper()
	require.JSONEq(r.t, fmt.Sprintf(`{"success": false, "errorMsg": %q}`, r.ok().at("errorMsg")), r.text)
	return r.at("errorMsg")
}

func TestHmdpRoutes(t *testing.T) {
	t.Parallel()
	s, withoutHmdp := visit(t)
	withoutHmdp.get("/voucher/list/1").refused(404, "NO_SUCH_ROUTE")
	const shop = 7302
	g := launch(t, s, publicKey(s), "SECKILL_HMDP=true")
	admin := g.with("authorization", s.Info().Keys.Admin)
	newBuyer := func() caller { return g.with("authorization", s.Token(t, harness.Unique("user"))) }
	const buy = "/voucher-order/seckill/"

	plain := admin.post("/voucher", fmt.Sprintf(`{"shopId": %d, "title": "50元代金券", "payValue": 4750, "actualValue": 5000}`, shop)).data()
	sale := admin.post("/voucher/seckill", seckillVoucher(shop, "2020-01-01 08:00", "2999-01-01T00:00:00.5")).data()
	admin.post("/voucher", fmt.Sprintf(`{"shopId": %d, "title": "Withdrawn", "payValue": 1, "actualValue": 1, "status": 2}`, shop)).data()
	s.NewVoucher(t, &voucherv1.Voucher{ShopId: shop, Variants: []*voucherv1.Variant{{Name: "hmdp cannot name it", TotalStock: 1}}})
	stored := s.Voucher(t, must(strconv.ParseInt(sale, 10, 64))(t))
	assert.Equal(t, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), stored.GetBeginTime().AsTime())

	buyer := newBuyer()
	placed := buyer.post(buy+sale, "")
	assert.JSONEq(t, `{"success": true, "data": "`+placed.data()+`"}`, placed.text, "JavaScript would round a number")
	order := must(s.Backend.Get(t.Context(), must(strconv.ParseInt(placed.data(), 10, 64))(t)))(t)
	assert.Equal(t, "ORDER_STATUS_PAID", order.GetStatus().String(), "or it would expire")
	assert.Equal(t, "不能重复下单", buyer.post(buy+sale, "").errorMsg())
	assert.Equal(t, "库存不足", newBuyer().post(buy+sale, "").errorMsg())
	assert.Equal(t, "库存不足", newBuyer().post(buy+plain, "").errorMsg())
	assert.JSONEq(t, fmt.Sprintf(`[
		{"id": %s, "shopId": 7302, "title": "50元代金券", "subTitle": "", "rules": "",
			"payValue": 4750, "actualValue": 5000, "type": 0, "status": 1},
		{"id": %s, "shopId": 7302, "title": "100元代金券", "subTitle": "周一至周五", "rules": "全场通用\n无需预约", "payValue": 8000, "actualValue": 10000,
		 "type": 1, "status": 1, "stock": 0, "beginTime": "2020-01-01T08:00:00", "endTime": "2999-01-01T00:00:00.5"}]`, plain, sale),
		g.with("authorization", "expired").get(fmt.Sprint("/voucher/list/", shop)).data())
	assert.Equal(t, "[]", g.get("/voucher/list/999999").data())

	early := admin.post("/voucher/seckill", seckillVoucher(shop+1, "2998-01-01T00:00", "2999-01-01T00:00")).data()
	assert.Equal(t, "秒杀尚未开始", buyer.post(buy+early, "").errorMsg())
	soon := time.Now().Add(2 * time.Second).In(time.FixedZone("", 8*3600)).Format("2006-01-02T15:04:05.000")
	late := admin.post("/voucher/seckill",
		strings.Replace(seckillVoucher(shop+2, "2020-01-01T00:00", soon), `"stock": 1`, `"stock": 0`, 1)).data()
	testenv.Await(t, "the sale has ended", func() bool { return newBuyer().post(buy+late, "").errorMsg() == "秒杀已结束" })
	assert.Equal(t, late, g.get(fmt.Sprint("/voucher/list/", shop+2)).at("data.0.id"))

	for _, stranger := range []caller{g.caller, g.with("authorization", "unknown")} {
		for _, path := range []string{buy + sale, "/voucher/seckill"} {
			refusal := stranger.post(path, seckillVoucher(shop, "2020-01-01T00:00", "2999-01-01T00:00"))
			assert.Equal(t, http.StatusUnauthorized, refusal.status)
			assert.Empty(t, refusal.text)
		}
	}
	assert.NotEmpty(t, buyer.post("/voucher/seckill", seckillVoucher(shop, "2020-01-01T00:00", "2999-01-01T00:00")).errorMsg())

	down := launch(t, s, publicKey(s), "SECKILL_HMDP=true", "SECKILL_ORDER_ADDRS="+harness.FreeAddr(t))
	assert.Equal(t, "服务器异常", down.with("authorization", s.Token(t, "1")).post(buy+sale, "").errorMsg())
}

func TestHmdpNamesWhatIsWrongWithAVoucher(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	admin := launch(t, s, publicKey(s), "SECKILL_HMDP=true", "SECKILL_HMDP_ZONE=Europe/Berlin").as(s.Info().Keys.Admin)
	good := seckillVoucher(7310, "2030-01-01T00:00", "2999-01-01T00:00")
	for _, bad := range []struct{ from, to, mention string }{
		{`"payValue"`, `"payvalu"`, "payValue is required"},
		{`8000`, `80.5`, "payValue must be a whole number"},
		{`"stock": 1,`, ``, "stock is required"},
		{`2030-01-01T00:00`, `2030/1/1`, "beginTime must be a time"},
		{`2030-01-01T00:00`, `2030-01-01T00:00:00Z`, "beginTime must be a time"},
		{`2030-01-01T00:00`, `2030-03-31T02:30`, "skip or repeat"},
		{`2030-01-01T00:00`, `2030-10-27T02:30`, "skip or repeat"},
		{`100元`, "100\xd4\xaa\xb4", "not UTF-8"},
	} {
		assert.Contains(t, admin.post("/voucher/seckill", strings.Replace(good, bad.from, bad.to, 1)).errorMsg(), bad.mention)
	}
	assert.Equal(t, "[]", admin.get("/voucher/list/7310").data())
}
