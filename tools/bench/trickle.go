package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const cancelsPerSecond = 5

// trickle is soldOut while winners cancel. The crowd takes each returned unit, and its winner cancels in turn.
func (t *trial) trickle(ctx context.Context) (run, error) {
	ids, held, err := t.sellOut(ctx, soldOutStock)
	if err != nil {
		return run{}, err
	}
	hopefuls := crowd{
		pace: load.Config{Callers: t.Callers, Duration: t.Duration}, vouchers: ids, won: held,
		expected: []reason.Reason{reason.SoldOut, load.OK},
	}
	var cancelling errgroup.Group
	cancelling.Go(func() error { return t.keepCancelling(ctx, held, t.warmUpTime()) })
	if err := errors.Join(t.warmUp(ctx, hopefuls), cancelling.Wait()); err != nil {
		return run{}, err
	}
	cancelling.Go(func() error { return t.keepCancelling(ctx, held, t.Duration) })
	r, err := t.measure(ctx, hopefuls)
	if err := errors.Join(err, cancelling.Wait()); err != nil {
		return run{}, err
	}
	r.Figures[rebuysPerSecond] = float64(r.Outcomes[load.OK]) / t.Duration.Seconds()
	return r, nil
}

// keepCancelling keeps to its schedule however slowly the cancellations are answered.
func (t *trial) keepCancelling(ctx context.Context, held *orderQueue, length time.Duration) error {
	pace := load.Config{Callers: soldOutStock, Duration: length, Rate: cancelsPerSecond}
	result, err := t.drive(ctx, pace, []reason.Reason{load.OK}, func(ctx context.Context, _ int) error {
		id, ok := held.pop()
		if !ok {
			return errors.New("no order is left, since the returned units were not sold again")
		}
		_, err := t.system.orders().CancelOrder(ctx, &orderv1.CancelOrderRequest{OrderId: id})
		return err
	})
	if err != nil {
		return fmt.Errorf("cancel: %w", err)
	}
	t.confirmed.Add(-int64(result.Calls))
	return nil
}
