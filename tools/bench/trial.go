package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// adminCalls is how many vouchers are opened or audited at once.
const adminCalls = 8

// system is a contender's running processes.
type system interface {
	orders() orderv1.OrderServiceClient
	pids() map[string]int
	openSale(ctx context.Context, stock int64) (voucherID int64, err error)
	// awaitSettled returns once no background work is left from earlier purchases.
	awaitSettled(ctx context.Context) error
	// audit returns how many live orders a voucher has, or an error if they disagree with its stock.
	audit(ctx context.Context, s sale) (orders int64, err error)
	stop()
}

type sale struct{ voucherID, stock int64 }

// trial is one run in progress. It remembers what callers were told, for the audit.
type trial struct {
	sizes
	bed       *testbed
	system    system
	databases databases
	endpoint  *endpoint // nil unless the contender has one
	// answersOnly is set for the empty call, which says OK to everyone and stores nothing.
	answersOnly bool

	sales                []sale
	confirmed, undecided atomic.Int64 // purchases, less those cancelled since
	finished             atomic.Int64 // calls of the measured crowd
}

func (t *trial) openSales(ctx context.Context, count int, stock int64) ([]int64, error) {
	ids := make([]int64, count)
	opening, ctx := errgroup.WithContext(ctx)
	opening.SetLimit(adminCalls)
	for i := range ids {
		opening.Go(func() (err error) {
			ids[i], err = t.system.openSale(ctx, stock)
			return err
		})
	}
	if err := opening.Wait(); err != nil {
		return nil, fmt.Errorf("open a sale: %w", err)
	}
	for _, id := range ids {
		t.sales = append(t.sales, sale{id, stock})
	}
	return ids, nil
}

// openOurSale is for terms that the references lack.
func (t *trial) openOurSale(ctx context.Context, v *voucherv1.Voucher) (int64, error) {
	id, err := t.system.(*ours).create(ctx, v)
	if err != nil {
		return 0, fmt.Errorf("open a sale: %w", err)
	}
	t.sales = append(t.sales, sale{id, v.GetTotalStock()})
	return id, nil
}

// drive fails if a call ends in a way that is not expected.
func (t *trial) drive(
	ctx context.Context, pace load.Config, expected []reason.Reason, call load.Call,
) (*load.Result, error) {
	result := load.Run(ctx, pace, call)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for outcome, count := range result.Outcomes {
		switch {
		case slices.Contains(expected, outcome), outcome == load.OK && t.answersOnly:
		case outcome == load.OK:
			return nil, fmt.Errorf("%d of %d calls won, and none should have", count, result.Calls)
		default:
			return nil, fmt.Errorf("%d of %d calls ended %w", count, result.Calls,
				output.Explain(result.Examples[outcome]))
		}
	}
	return result, nil
}

// send drives a crowd, and counts the orders that it has or may have placed.
func (t *trial) send(ctx context.Context, c crowd) (*load.Result, error) {
	result, err := t.drive(ctx, c.pace, c.expected, c.call(t.system.orders()))
	if err != nil {
		return nil, err
	}
	t.confirmed.Add(int64(result.Outcomes[load.OK]))
	for outcome, example := range result.Examples {
		if output.Undecided(example) {
			t.undecided.Add(int64(result.Outcomes[outcome]))
		}
	}
	return result, nil
}

func (t *trial) warmUpTime() time.Duration { return t.Duration / 4 }

// warmUp opens the connections and grows the heaps that the crowd will need.
func (t *trial) warmUp(ctx context.Context, c crowd) error {
	c.pace.Duration = t.warmUpTime()
	if _, err := t.send(ctx, c); err != nil {
		return fmt.Errorf("warm up: %w", err)
	}
	return nil
}

func (t *trial) measure(ctx context.Context, c crowd) (run, error) {
	c.pace.Finished = &t.finished
	return t.observe(ctx, func() (*load.Result, error) { return t.send(ctx, c) })
}

// observe records what the processes and MySQL spend while work goes on.
func (t *trial) observe(ctx context.Context, work func() (*load.Result, error)) (run, error) {
	before, err := t.bed.mysqlCounts(ctx)
	if err != nil {
		return run{}, err
	}
	meter, err := startMeter(&t.finished, t.system.pids(), t.bed.pids())
	if err != nil {
		return run{}, err
	}
	result, workErr := work()
	samples, err := meter.stop()
	if err := errors.Join(workErr, err); err != nil {
		return run{}, err
	}
	after, err := t.bed.mysqlCounts(ctx)
	return newRun(result, after.since(before), samples), err
}

// audit checks every sale, and that the orders stored are those that callers were told of.
func (t *trial) audit(ctx context.Context) error {
	if t.answersOnly {
		return nil
	}
	var stored atomic.Int64
	auditing, ctx := errgroup.WithContext(ctx)
	auditing.SetLimit(adminCalls)
	for _, s := range t.sales {
		auditing.Go(func() error {
			orders, err := t.system.audit(ctx, s)
			stored.Add(orders)
			return err
		})
	}
	if err := auditing.Wait(); err != nil {
		return err
	}
	if extra := stored.Load() - t.confirmed.Load(); extra < 0 || extra > t.undecided.Load() {
		return fmt.Errorf("%d orders are stored, but %d calls ended OK and %d undecided", stored.Load(),
			t.confirmed.Load(), t.undecided.Load())
	}
	return nil
}
