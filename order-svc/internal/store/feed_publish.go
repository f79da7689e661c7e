package store

import (
	"context"
	"maps"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// PublishPlaced publishes what is new in each span. Every order of the spans must be stored, and
// each span must begin where its ledger is settled. Only afterwards may the ledger be told of them.
func (f *Feed) PublishPlaced(ctx context.Context, spans []order.Span) error {
	return f.underLock(ctx, func(tx mysqldb.Session, s *feedState) error {
		sales, err := loadStats(ctx, tx, xslices.Map(spans, func(span order.Span) int64 { return span.VoucherID })...)
		if err != nil {
			return err
		}
		var unpublished []order.Span
		var runs []run
		for _, span := range spans {
			sale := sales[span.VoucherID]
			if span.Through <= sale.PlacedThrough {
				delete(sales, span.VoucherID)
				continue
			}
			span.After, sale.PlacedThrough = max(span.After, sale.PlacedThrough), span.Through
			if span.Len() > 0 {
				r := run{
					runKind: runKind{voucherID: span.VoucherID, eventType: order.WasPlaced, to: order.Unpaid},
					size:    span.Len(), lastSequence: span.Through,
				}
				s.publish(&r)
				unpublished, runs = append(unpublished, span), append(runs, r)
			}
		}
		if err := sales.count(ctx, tx, asPlaced, unpublished...); err != nil {
			return err
		}
		if err := insertRuns(ctx, tx, runs); err != nil {
			return err
		}
		return sales.save(ctx, tx)
	})
}

// heldVouchers has the vouchers whose changes must wait for a PLACED.
type heldVouchers map[int64]bool

// PublishChanges is the job's pass. A voucher that is held holds up no other.
func (f *Feed) PublishChanges(ctx context.Context) (more bool, err error) {
	waiting := heldVouchers{}
	for published, full := 0, true; full && published == 0; more = full {
		err := f.underLock(ctx, func(tx mysqldb.Session, s *feedState) error {
			runs, err := unpublishedRuns(ctx, tx, waiting, maxRuns)
			full = len(runs) == maxRuns
			if err != nil || len(runs) == 0 {
				return err
			}
			published, err = publishRuns(ctx, tx, s, runs, waiting)
			return err
		})
		if err != nil {
			return false, err
		}
	}
	return more, nil
}

// unpublishedRuns returns them by id.
// An order's next change begins only once its last has committed, so it has a higher one.
func unpublishedRuns(ctx context.Context, session mysqldb.Session, except heldVouchers, limit int) ([]run, error) {
	others := mysqldb.If(len(except) > 0, "voucher_id NOT IN (?)", slices.Collect(maps.Keys(except)))
	return selectRuns(ctx, session, "by_number",
		"number = 0"+others.SQL+" ORDER BY id LIMIT ?", append(others.Args, limit)...)
}

// publishRuns numbers the runs whose orders have all been told as PLACED. Any other holds its voucher.
func publishRuns(
	ctx context.Context, tx mysqldb.Session, s *feedState, runs []run, waiting heldVouchers,
) (published int, err error) {
	sales, err := loadStats(ctx, tx, xslices.Map(runs, func(r run) int64 { return r.voucherID })...)
	if err != nil {
		return 0, err
	}
	numbers := map[int64]int64{}
	for _, r := range runs {
		switch {
		case waiting[r.voucherID]:
		case r.lastSequence > sales[r.voucherID].PlacedThrough:
			waiting[r.voucherID] = true
		default:
			s.publish(&r)
			r.addTo(sales[r.voucherID])
			numbers[r.id] = r.number
		}
	}
	if len(numbers) == 0 {
		return 0, nil
	}
	number, args := mysqldb.Case(numbers)
	_, err = mysqldb.Exec(ctx, tx,
		"UPDATE event_runs FORCE INDEX (PRIMARY) SET number = "+number+", publish_time = ? WHERE id IN (?)",
		append(args, s.publishTime, slices.Collect(maps.Keys(numbers)))...)
	if err != nil {
		return 0, err
	}
	return len(numbers), sales.save(ctx, tx)
}
