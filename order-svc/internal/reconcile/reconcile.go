// Package reconcile ends every unit's transit, whoever died on the way. It
// writes the orders that ledger entries lack, expires unpaid orders, and
// returns the units of dead ones.
package reconcile

import (
	"context"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/vouchers"
	"github.com/seckill/seckill/pkg/batch"
	"github.com/seckill/seckill/pkg/lock"
)

// pageSize is the most that one statement or call handles.
const pageSize = protocol.MaxBatch

// Reconciler holds the background jobs. Each is safe to run twice at once.
type Reconciler struct {
	orders      *store.Store
	vouchers    *vouchers.Client
	terms       order.TermsKeeper
	feed        *feed.Feed
	locker      lock.Locker
	restores    *batch.Keyed[int64, int64, struct{}]
	restoring   singleflight.Group   // by voucher; the job's own restores
	checkpoints map[int64]checkpoint // by voucher; used by settle alone
}

// New returns a Reconciler, which does nothing until Run.
func New(orders *store.Store, vouchers *vouchers.Client, terms order.TermsKeeper, feed *feed.Feed, locker lock.Locker) *Reconciler {
	r := &Reconciler{orders: orders, vouchers: vouchers, terms: terms, feed: feed, locker: locker, checkpoints: map[int64]checkpoint{}}
	r.restores = batch.NewKeyed(telemetry.Stage("restore", restoreWait),
		func(ctx context.Context, voucherID int64, orderIDs []int64) ([]struct{}, error) {
			return make([]struct{}, len(orderIDs)), r.restore(ctx, voucherID, orderIDs)
		})
	return r
}

// Run works until ctx ends. The jobs run apart, so that one's outage stops no other.
func (r *Reconciler) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	jobs.Go(func() { job.Run(ctx, r.locker, "settle", r.settle) })
	jobs.Go(func() { job.Run(ctx, r.locker, "expire", r.expire) })
	jobs.Go(func() { job.Run(ctx, r.locker, "restore", r.restoreOwed) })
	jobs.Wait()
}
