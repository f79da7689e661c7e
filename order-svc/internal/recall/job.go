package recall

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const (
	// sweepsPerPass keeps a pass well within its time.
	sweepsPerPass        = 3
	ordersPerTransaction = 500
)

// Sweep is the job's pass.
func (r Recalls) Sweep(ctx context.Context) (more bool, err error) {
	sweeps, err := someUnfinished(ctx, r.Pools.Background, sweepsPerPass)
	for _, s := range sweeps {
		advanced, failure := r.advance(ctx, s)
		more, err = more || advanced, errors.Join(err, failure)
	}
	return more, err
}

// advance takes back one page of orders.
func (r Recalls) advance(ctx context.Context, s sweep) (advanced bool, err error) {
	if err := r.stopSelling(ctx, &s); err != nil {
		return false, err
	}
	positions, err := r.Vouchers.Positions(ctx, []int64{s.voucherID})
	if err != nil || len(positions) == 0 {
		return false, err
	}
	span := order.Span{VoucherID: s.voucherID, After: s.Swept, Through: min(s.Last, positions[0].Settled, s.Swept+mysqldb.Window)}
	live, err := r.Orders.Recallable(ctx, span, s.userIDs)
	if err != nil {
		return false, err
	}
	if s.Swept = span.Through; len(live) > 0 {
		// A locked order is skipped, so the sweep moves past an order only once it has seen it dead.
		s.Swept = live[0].Sequence - 1
	}
	taken, err := r.takeBack(ctx, s, live)
	if err != nil {
		return false, err
	}
	return taken || s.Swept > span.After, s.save(ctx, r.Pools.Background)
}

// takeBack runs its transactions side by side, since a single one gets too little of a busy MySQL.
func (r Recalls) takeBack(ctx context.Context, s sweep, live []order.Entry) (some bool, err error) {
	var taken atomic.Bool
	var transactions errgroup.Group
	for page := range slices.Chunk(wire.Each(live, func(e order.Entry) int64 { return e.OrderID }), ordersPerTransaction) {
		transactions.Go(func() error {
			changed, err := r.Orders.Sweep(ctx, page, s.actor, s.recall().TakeBack)
			taken.CompareAndSwap(false, len(changed) > 0)
			return err
		})
	}
	err = transactions.Wait()
	return taken.Load(), err
}
