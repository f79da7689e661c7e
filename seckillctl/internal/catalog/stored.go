package catalog

import (
	"context"
	"slices"
	"time"

	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const largestPage = 1000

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
	for request := (&voucherv1.ListVouchersRequest{PageSize: largestPage}); ; {
		page, err := vouchers.ListVouchers(ctx, request)
		if err != nil {
			return s, err
		}
		s.oldestFirst, s.now = append(s.oldestFirst, page.GetVouchers()...), page.GetServerTime().AsTime()
		request.PageToken = page.GetNextPageToken()
		if request.PageToken == "" {
			break
		}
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
