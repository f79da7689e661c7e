package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/page"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// stored is all of a deployment's vouchers.
type stored struct {
	oldestFirst  []*voucher
	byID         map[int64]*voucher
	byRef        map[string][]*voucher
	byShopAndRef map[identity][]*voucher
	// now is the server's time.
	now time.Time
}

func listStored(ctx context.Context, vouchers service) (stored, error) {
	s := stored{byID: map[int64]*voucher{}, byRef: map[string][]*voucher{}, byShopAndRef: map[identity][]*voucher{}}
	request := &voucherv1.ListVouchersRequest{PageSize: page.MaxSize}
	for v, err := range page.Items(ctx, vouchers.ListVouchers, request, &request.PageToken, s.vouchersOf) {
		if err != nil {
			return s, err
		}
		s.oldestFirst = append(s.oldestFirst, v)
	}
	slices.Reverse(s.oldestFirst)
	for _, v := range s.oldestFirst {
		s.byID[v.GetId()] = v
		if ref := v.GetExternalRef(); ref != "" {
			s.byRef[ref] = append(s.byRef[ref], v)
			s.byShopAndRef[refOf(v)] = append(s.byShopAndRef[refOf(v)], v)
		}
	}
	return s, nil
}

// vouchersOf also notes the reply's time.
func (s *stored) vouchersOf(reply *voucherv1.ListVouchersResponse) []*voucher {
	s.now = reply.GetServerTime().AsTime()
	return reply.GetVouchers()
}

// isNamedByRef reports whether a row without its id would find the voucher. Such a row leaves shop 0 out.
func (s stored) isNamedByRef(v *voucher) bool {
	if v.GetShopId() == 0 {
		return len(s.byRef[v.GetExternalRef()]) == 1
	}
	return len(s.byShopAndRef[refOf(v)]) == 1
}

// hasBegun also counts a sale that sold units before it was postponed.
func hasBegun(v *voucher, now time.Time) bool {
	return !now.Before(v.GetBeginTime().AsTime()) || v.GetRemainingStock() < v.GetTotalStock()
}
