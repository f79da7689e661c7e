package e2e

import (
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var lastShopID atomic.Int64

// newShop returns a shop id that no other test uses.
func newShop() int64 { return 1000 + lastShopID.Add(1) }

func TestListVouchers(t *testing.T) {
	t.Parallel()
	s, shop := harness.Shared(t), newShop()
	list := func(state voucherv1.VoucherState) (ids []int64) {
		for request := (&voucherv1.ListVouchersRequest{ShopId: shop, State: state, PageSize: 2}); ; {
			page := must(s.Viewer.ListVouchers(t.Context(), request))(t)
			require.LessOrEqual(t, len(page.GetVouchers()), 2)
			for _, v := range page.GetVouchers() {
				ids = append(ids, v.GetId())
			}
			request.PageToken = page.GetNextPageToken()
			if request.GetPageToken() == "" {
				return ids
			}
		}
	}
	var newestFirst []int64
	for state, draft := range map[voucherv1.VoucherState]*voucherv1.Voucher{
		voucherv1.VoucherState_VOUCHER_STATE_ON_SALE:     {TotalStock: 1},
		voucherv1.VoucherState_VOUCHER_STATE_SOLD_OUT:    {},
		voucherv1.VoucherState_VOUCHER_STATE_NOT_STARTED: {BeginTime: harness.In(time.Hour)},
		voucherv1.VoucherState_VOUCHER_STATE_PAUSED:      {BeginTime: harness.In(time.Hour), Paused: true},
		voucherv1.VoucherState_VOUCHER_STATE_ENDED:       {BeginTime: harness.In(-time.Hour), EndTime: harness.In(0), Paused: true},
	} {
		draft.ShopId = shop
		id := s.NewVoucher(t, draft)
		assert.Equal(t, state, s.Voucher(t, id).GetState())
		assert.Equal(t, []int64{id}, list(state), state)
		newestFirst = slices.Insert(newestFirst, 0, id)
	}
	assert.Equal(t, newestFirst, list(voucherv1.VoucherState_VOUCHER_STATE_UNSPECIFIED))
}

func TestListOrders(t *testing.T) {
	t.Parallel()
	s, user := harness.Shared(t), harness.Unique("user")
	vouchers := [2]int64{
		s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, PerUserLimit: 9}),
		s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, PerUserLimit: 9}),
	}
	var orders [5]*orderv1.Order
	for i := range orders {
		orders[i] = must(s.Backend.Place(t.Context(), vouchers[i%2], user, strconv.Itoa(i)))(t)
	}
	must(s.Backend.Cancel(t.Context(), orders[2].GetId()))(t)

	for want, request := range map[string]*orderv1.ListOrdersRequest{
		"43210": {UserId: user},
		"420":   {VoucherId: vouchers[0]},
		"31":    {UserId: user, VoucherId: vouchers[1]},
		"4310":  {UserId: user, Status: unpaid},
		"321":   {UserId: user, BeginTime: orders[1].GetCreateTime(), EndTime: orders[4].GetCreateTime()},
	} {
		var got string
		request.PageSize = 2
		for more := true; more; more = request.GetPageToken() != "" {
			page := must(s.Viewer.ListOrders(t.Context(), request))(t)
			for _, order := range page.GetOrders() {
				got += order.GetRequestId()
			}
			request.PageToken = page.GetNextPageToken()
		}
		assert.Equal(t, want, got)
	}
}
