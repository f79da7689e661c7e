package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/seckill/seckill/order-svc/internal/store"
)

const (
	// turn is how long a pass serves due orders in the order of their age.
	turn = 150 * time.Millisecond
	// crowd is how many due orders make a voucher wait for the next pass, once the turn is over.
	crowd = pageSize / 10
)

// takeTurns is a pass that reaches every voucher that has due orders, however many another has.
// Work names the vouchers that it failed on, which are then passed over too.
func takeTurns(ctx context.Context, list store.Backlog, work func(context.Context, []store.DueOrder) (failed []int64, err error)) (more bool, err error) {
	began, served, passedOver := time.Now(), map[int64]int{}, map[int64]bool{}
	for after := (store.DueOrder{}); ; {
		page, listErr := list(ctx, after, slices.Collect(maps.Keys(passedOver)), pageSize)
		if listErr != nil || len(page) == 0 {
			return more, errors.Join(err, listErr)
		}
		failed, workErr := work(ctx, page)
		if err = errors.Join(err, workErr); len(page) < pageSize {
			return more, err
		}
		for _, id := range failed {
			passedOver[id] = true
		}
		for _, due := range page {
			if served[due.VoucherID]++; served[due.VoucherID] >= crowd && time.Since(began) > turn {
				passedOver[due.VoucherID], more = true, true
			}
		}
		after = page[len(page)-1]
	}
}
