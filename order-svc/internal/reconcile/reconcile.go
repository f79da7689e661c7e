// Package reconcile ends every unit's transit, whoever died on the way. It
// writes the orders that ledger entries lack, expires unpaid orders, and
// returns the units of dead ones.
package reconcile

import (
	"context"

	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/vouchers"
	"github.com/seckill/seckill/pkg/batch"
)

// pageSize is the most that one statement or call handles.
const pageSize = protocol.MaxBatch

// Orders is the order database.
type Orders interface {
	order.Changer
	Overdue(ctx context.Context, exceptVouchers []int64, limit int) ([]order.Due, error)
	Owing(ctx context.Context, exceptVouchers []int64, limit int) ([]order.Due, error)
	// Count returns how many orders are stored in each span, by voucher.
	Count(ctx context.Context, spans ...order.Span) (map[int64]int64, error)
	// SaveAll stores the orders, and returns how many were new.
	SaveAll(ctx context.Context, orders []order.Order) (int64, error)
}

// Feed is the events and the statistics.
type Feed interface {
	PublishPlaced(ctx context.Context, spans []order.Span) error
	NextUncounted(ctx context.Context) (voucherID int64, err error)
	Recount(ctx context.Context, voucherID, settled int64) error
}

// Reconciler has the jobs that keep the two databases in step.
type Reconciler struct {
	orders   Orders
	vouchers *vouchers.Client
	terms    order.TermsKeeper
	feed     Feed

	restores    *batch.Keyed[int64, []order.Due, int] // from owing orders to how many debts were cleared, by voucher
	checkpoints map[int64]checkpoint                  // by voucher; used by settle alone
}

// New returns a Reconciler.
func New(orders Orders, vouchers *vouchers.Client, terms order.TermsKeeper, feed Feed) *Reconciler {
	r := &Reconciler{orders: orders, vouchers: vouchers, terms: terms, feed: feed, checkpoints: map[int64]checkpoint{}}
	r.restores = batch.NewKeyed(telemetry.Stage("restore", restoreTimeout), r.restoreTogether)
	return r
}
