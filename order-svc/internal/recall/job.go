package recall

import (
	"context"
	"errors"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// sweepsPerPass keeps a pass well within its time.
const sweepsPerPass = 4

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
	var taken []order.Order
	if s.Swept = span.Through; len(live) > 0 {
		// A locked order is skipped, so the sweep moves past an order only once it has seen it dead.
		s.Swept = live[0].Sequence - 1
		if taken, err = r.Orders.Sweep(ctx, wire.Each(live, func(e order.Entry) int64 { return e.OrderID }), s.actor, s.recall().TakeBack); err != nil {
			return false, err
		}
	}
	return len(taken) > 0 || s.Swept > span.After, s.save(ctx, r.Pools.Background)
}
