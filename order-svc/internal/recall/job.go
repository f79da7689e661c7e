package recall

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const (
	sweepsPerPlan        = 3
	ordersPerTurn        = 5000
	ordersPerTransaction = 500
)

// Job takes back the orders of the recalls that have begun.
func (r Recalls) Job() job.Job {
	return job.Job{Plan: func(ctx context.Context, busy []int64) ([]job.Task, error) {
		sweeps, err := r.Orders.UnfinishedSweeps(ctx, busy, sweepsPerPlan)
		var tasks []job.Task
		planned := map[int64]bool{}
		for _, s := range sweeps {
			if !planned[s.VoucherID] {
				advance := func(ctx context.Context) (bool, error) { return r.advance(ctx, s) }
				tasks = append(tasks, job.Task{Vouchers: []int64{s.VoucherID}, Do: advance})
			}
			planned[s.VoucherID] = true
		}
		return tasks, err
	}}
}

// advance takes back one page of orders.
func (r Recalls) advance(ctx context.Context, s Sweep) (advanced bool, err error) {
	if err := r.stopSelling(ctx, &s); err != nil {
		return false, err
	}
	ledger, err := r.Vouchers.Position(ctx, s.VoucherID)
	if err != nil {
		return false, err
	}
	span := order.Span{
		VoucherID: s.VoucherID, After: s.Swept, Through: min(s.Last, ledger.Settled, s.Swept+ordersPerTurn),
	}
	live, err := r.Orders.Recallable(ctx, span, s.UserIDs)
	if err != nil {
		return false, err
	}
	s.Swept = span.Through
	if len(live) > 0 {
		// A locked order is skipped, so the sweep moves past an order only once it has seen it dead.
		s.Swept = live[0].Sequence - 1
	}
	taken, err := r.takeBack(ctx, s, live)
	if err != nil {
		return false, err
	}
	return taken || s.Swept > span.After, r.Orders.SaveSweep(ctx, s)
}

// takeBack runs its transactions side by side, since a single one gets too little of a busy MySQL.
func (r Recalls) takeBack(ctx context.Context, s Sweep, live []order.Due) (some bool, err error) {
	var taken atomic.Bool
	var transactions errgroup.Group
	for page := range slices.Chunk(order.IDsOf(live), ordersPerTransaction) {
		transactions.Go(func() error {
			changed, err := r.Orders.ChangeMany(ctx, page, s.Actor, s.TakeBack)
			taken.CompareAndSwap(false, len(changed) > 0)
			return err
		})
	}
	err = transactions.Wait()
	return taken.Load(), err
}

// LapseJob begins a recall for each voucher whose lapse voucher-svc has declared.
func (r Recalls) LapseJob() job.Job {
	return job.Job{Plan: func(ctx context.Context, busy []int64) (tasks []job.Task, err error) {
		lapsed, err := r.Vouchers.DeclareLapses(ctx)
		for _, id := range slices.DeleteFunc(lapsed, func(id int64) bool { return slices.Contains(busy, id) }) {
			tasks = append(tasks, job.Task{Vouchers: []int64{id}, Do: func(ctx context.Context) (bool, error) {
				_, err := r.Begin(ctx, Request{VoucherID: id, Recall: order.Recall{Why: order.Expired, Actor: order.TheSystem}})
				return false, err
			}})
		}
		return tasks, err
	}}
}
