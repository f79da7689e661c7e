package gateway

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestVisitorsReadWhatIsNotHiddenAndNothingElse(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	const shop = 7301
	shown := s.NewVoucher(t, &voucherv1.Voucher{ShopId: shop, TotalStock: 1})
	hidden := s.NewVoucher(t, &voucherv1.Voucher{ShopId: shop, TotalStock: 1, Hidden: true})
	admin, list := visitor.as(s.Info().Keys.Admin), fmt.Sprint("/v1/vouchers?shop_id=", shop)

	// An admin asks first, so that a cache that is shared with visitors would have the answer.
	assert.Equal(t, "no-store", admin.get(voucherPath(hidden)).ok().header.Get("Cache-Control"))
	visitor.get(voucherPath(hidden)).refused(404, "NOT_FOUND")
	visitor.get(voucherPath(hidden)+"/watch").refused(404, "NOT_FOUND")
	assert.NotEmpty(t, admin.get(list).ok().at("vouchers.1"))
	listed := visitor.get(list).ok()
	assert.Equal(t, []string{fmt.Sprint(shown), ""}, []string{listed.at("vouchers.0.id"), listed.at("vouchers.1")})

	visitor.post(voucherPath(shown)+"/orders", `{"user_id": "a"}`).refused(401, "UNAUTHENTICATED")
	visitor.get(voucherPath(shown)+"/stats").refused(401, "UNAUTHENTICATED")
	visitor.as("expired").get(voucherPath(shown)).refused(401, "UNAUTHENTICATED")

	visitor.get(voucherPath(shown)).ok()
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: shown, Hidden: true}, "hidden"))(t)
	testenv.Await(t, "the cache has forgotten the voucher", func() bool { return visitor.get(voucherPath(shown)).status == 404 })
}

func TestAStrongerKeyGivenAsThePublicOneShowsVisitorsNothing(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	hidden := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, Hidden: true})
	launch(t, s, "SECKILL_PUBLIC_KEY="+s.Info().Keys.Admin).get(voucherPath(hidden)).refused(401, "UNAUTHENTICATED")
}

func TestVisitorsShareTheirReads(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{Gateway: true})
	visitor, path := newCaller(t, s.Info().GatewayAddr), voucherPath(s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}))
	answers := map[string]bool{}
	began := time.Now()
	for range 200 {
		answers[visitor.get(path).ok().at("server_time")] = true
	}
	assert.LessOrEqual(t, len(answers), 1+int(time.Since(began)/(250*time.Millisecond)))
}

// A CDN may ignore Vary, so only an address that knows no credential can be cached.
func TestOnlyThePublicAddressesCanBeCached(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	admin := visitor.as(s.Info().Keys.Admin)
	shown, hidden := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, Hidden: true})
	for id, status := range map[int64]int{shown: 200, hidden: 404} {
		plain := visitor.get(voucherPath(id))
		assert.Equal(t, []any{status, "no-store"}, []any{plain.status, plain.header.Get("Cache-Control")})
		for _, anyone := range []caller{admin, visitor, visitor.as("expired")} {
			public := anyone.get(fmt.Sprint("/v1/public/vouchers/", id))
			assert.Equal(t, []any{status, "public, max-age=1"}, []any{public.status, public.header.Get("Cache-Control")})
		}
	}
	assert.Equal(t, "no-store", admin.get("/v1/public/orders").refused(401, "UNAUTHENTICATED").header.Get("Cache-Control"))

	assert.Equal(t, "missing", visitor.get("/v1/orders").refused(401, "UNAUTHENTICATED").at("error.metadata.credential"))
	assert.Empty(t, visitor.as("expired").get("/v1/orders").refused(401, "UNAUTHENTICATED").at("error.metadata.credential"))
}

func TestTheRulesOfHTTP(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	path := voucherPath(s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}))
	for path, want := range map[string]string{path: "application/json", path + "/watch": "text/event-stream"} {
		head := visitor.open(http.MethodHead, path, "") //nolint:bodyclose // closed when the test ends
		assert.Equal(t, []any{200, want}, []any{head.StatusCode, head.Header.Get("Content-Type")})
	}
	for path, want := range map[string]string{
		path: "GET, HEAD, PATCH", path + "/orders": "POST", "/v1/vouchers": "GET, HEAD, POST", "/openapi.json": "GET, HEAD",
	} {
		assert.Equal(t, want, visitor.send(http.MethodDelete, path, "").refused(405, "METHOD_NOT_ALLOWED").header.Get("Allow"), path)
	}
	assert.NotEmpty(t, visitor.get("/v1/vouchers?state=VOUCHER_STATE_UNSPECIFIED").ok().at("vouchers.0"))
	visitor.get("/v1/vouchers?state=ORDER_STATUS_UNSPECIFIED").refused(400, "INVALID_ARGUMENT", "state")
}
