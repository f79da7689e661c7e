package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const (
	// grace is how long a purchase has to write its own order.
	grace = time.Second
	// maxSpan bounds one voucher's share of a pass, so that a backlog is acknowledged as it shrinks.
	maxSpan = 10 * pageSize
)

var repairs = promauto.NewCounter(prometheus.CounterOpts{
	Name: "seckill_reconciler_repairs_total", Help: "Orders that the reconciler wrote because their purchase had not."})

// checkpoint is a ledger's last entry at an earlier moment. Checking only that far
// leaves out the purchases in flight, so a healthy sale needs no more than a count.
type checkpoint struct {
	last int64
	at   time.Time
}

// SettleJob acknowledges the ledger entries that have orders, and writes the orders that are overdue.
// It waits for no voucher's row, so all share its statements.
func (r *Reconciler) SettleJob() job.Job { return job.Whole(r.settle) }

func (r *Reconciler) settle(ctx context.Context) (more bool, err error) {
	listed := map[int64]bool{}
	var failed error
	for after := int64(0); ; {
		positions, err := r.vouchers.Unsettled(ctx, after)
		if err != nil {
			return false, err
		}
		for _, p := range positions {
			listed[p.VoucherID], after = true, p.VoucherID
			more = more || p.Last-p.Settled > 2*maxSpan
		}
		failed = errors.Join(failed, r.settlePage(ctx, positions))
		if len(positions) < pageSize {
			maps.DeleteFunc(r.checkpoints, func(id int64, _ checkpoint) bool { return !listed[id] })
			return more, failed
		}
	}
}

func (r *Reconciler) settlePage(ctx context.Context, positions []order.Position) error {
	if len(positions) == 0 {
		return nil
	}
	spans := make([]order.Span, len(positions))
	for i, p := range positions {
		if _, seen := r.checkpoints[p.VoucherID]; !seen {
			r.checkpoints[p.VoucherID] = checkpoint{p.Last, time.Now()}
		}
		through := min(r.checkpoints[p.VoucherID].last, p.Last, p.Settled+maxSpan)
		spans[i] = order.Span{VoucherID: p.VoucherID, After: p.Settled, Through: max(through, p.Settled)}
	}
	stored, err := r.orders.Count(ctx, spans...)
	if err != nil {
		return err
	}
	var complete []order.Span
	var failed error
	for i, span := range spans {
		seen := r.checkpoints[span.VoucherID]
		if stored[span.VoucherID] < span.Len() {
			if time.Since(seen.at) < grace {
				continue
			}
			if err := r.repair(ctx, span); err != nil {
				failed = errors.Join(failed, err)
				continue
			}
		}
		complete = append(complete, span)
		switch {
		case span.Through >= positions[i].Last:
			delete(r.checkpoints, span.VoucherID)
		case span.Through >= seen.last:
			r.checkpoints[span.VoucherID] = checkpoint{positions[i].Last, time.Now()}
		}
	}
	if len(complete) == 0 {
		return failed
	}
	// The feed comes first: a ledger that is settled is not listed again.
	if err := r.feed.PublishPlaced(ctx, complete); err != nil {
		return errors.Join(failed, err)
	}
	return errors.Join(failed, r.vouchers.Settle(ctx, complete))
}

func (r *Reconciler) repair(ctx context.Context, span order.Span) error {
	for part := range span.Pages {
		stored, err := r.orders.Count(ctx, part)
		if err != nil {
			return err
		}
		if stored[part.VoucherID] == part.Len() {
			continue
		}
		page, err := r.vouchers.Entries(ctx, part)
		if err != nil {
			return err
		}
		if len(page.Entries) == 0 { // damage, which is the audit's to report
			continue
		}
		orders, err := r.terms.OrdersFor(ctx, page.Entries)
		if err != nil {
			return err
		}
		written, err := r.orders.SaveAll(ctx, orders)
		if written > 0 {
			repairs.Add(float64(written))
			slog.Info("wrote orders that their purchases had not", "voucher_id", part.VoucherID, "orders", written)
		}
		if err != nil {
			return err
		}
		if page.Now.Sub(page.Entries[0].CreateTime) <= order.MinOutage {
			continue
		}
		// An order that was stored late shows its buyer at once the time that they get back.
		ids := xslices.Map(page.Entries, func(e order.Entry) int64 { return e.OrderID })
		if _, err := r.orders.ChangeMany(ctx, ids, order.TheSystem, order.ApplyExtensions); err != nil {
			return err
		}
	}
	return nil
}
