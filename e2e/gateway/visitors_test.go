package gateway

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/e2e/internal/harness"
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
	assert.Equal(t, "public, max-age=1", listed.header.Get("Cache-Control"))
	assert.Contains(t, listed.header.Values("Vary"), "Authorization")

	visitor.post(voucherPath(shown)+"/orders", `{"user_id": "a"}`).refused(401, "UNAUTHENTICATED")
	visitor.get(voucherPath(shown)+"/stats").refused(401, "UNAUTHENTICATED")
	visitor.as("expired").get(voucherPath(shown)).refused(401, "UNAUTHENTICATED")

	visitor.get(voucherPath(shown)).ok()
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: shown, Hidden: true}, "hidden"))(t)
	harness.Await(t, "the cache has forgotten the voucher", func() bool { return visitor.get(voucherPath(shown)).status == 404 })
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
