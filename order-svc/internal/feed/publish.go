package feed

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

// PublishPlaced publishes what is new in each span. Every order of the spans must be stored, and
// each span must begin where its ledger is settled. Only afterwards may the ledger be told of them.
func (f *Feed) PublishPlaced(ctx context.Context, spans []order.Span) error {
	return f.underLock(ctx, func(tx mysqldb.Session, s *state) error {
		sales, err := stats.Load(ctx, tx, wire.Each(spans, func(span order.Span) int64 { return span.VoucherID })...)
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
				r := run{runKind: runKind{voucherID: span.VoucherID, eventType: order.WasPlaced, to: order.Unpaid}, size: span.Len(), lastSequence: span.Through}
				s.publish(&r)
				unpublished, runs = append(unpublished, span), append(runs, r)
			}
		}
		if err := sales.Count(ctx, tx, stats.AsPlaced, unpublished...); err != nil {
			return err
		}
		if err := insertRuns(ctx, tx, runs); err != nil {
			return err
		}
		return sales.Save(ctx, tx)
	})
}

// held has the vouchers whose changes must wait for a PLACED.
type held map[int64]bool

// PublishChanges is the job's pass. A voucher that is held holds up no other.
func (f *Feed) PublishChanges(ctx context.Context) (more bool, err error) {
	if first, err := unpublishedRuns(ctx, f.pools.Background, nil, 1); err != nil || len(first) == 0 {
		return false, err
	}
	waiting := held{}
	for published, full := 0, true; full && published == 0; more = full {
		err := f.underLock(ctx, func(tx mysqldb.Session, s *state) error {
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

// unpublishedRuns returns them by id. An order's next change begins only once its last has committed, so it has a higher one.
func unpublishedRuns(ctx context.Context, session mysqldb.Session, except held, limit int) ([]run, error) {
	var others mysqldb.Where
	if len(except) > 0 {
		others = mysqldb.If(true, "voucher_id NOT IN ("+mysqldb.Repeat("?", len(except))+")", mysqldb.Args(slices.Collect(maps.Keys(except)))...)
	}
	return selectRuns(ctx, session, "by_number", "number = 0"+others.SQL+" ORDER BY id LIMIT ?", append(others.Args, limit)...)
}

// publishRuns numbers the runs whose orders have all been told as PLACED. Any other holds its voucher.
func publishRuns(ctx context.Context, tx mysqldb.Session, s *state, runs []run, waiting held) (published int, err error) {
	sales, err := stats.Load(ctx, tx, wire.Each(runs, func(r run) int64 { return r.voucherID })...)
	if err != nil {
		return 0, err
	}
	var numbers, ids []any
	for _, r := range runs {
		switch {
		case waiting[r.voucherID]:
		case r.lastSequence > sales[r.voucherID].PlacedThrough:
			waiting[r.voucherID] = true
		default:
			s.publish(&r)
			sales[r.voucherID].Move(r.from, r.to, r.tally())
			numbers, ids = append(numbers, r.id, r.number), append(ids, r.id)
		}
	}
	if len(ids) == 0 {
		return 0, nil
	}
	if _, err := mysqldb.Exec(ctx, tx, "UPDATE event_runs FORCE INDEX (PRIMARY) SET publish_time = ?, number = CASE id"+strings.Repeat(" WHEN ? THEN ?", len(ids))+
		" END WHERE id IN ("+mysqldb.Repeat("?", len(ids))+")", mysqldb.Args(slices.Concat(numbers, ids), s.publishTime)...); err != nil {
		return 0, err
	}
	return len(ids), sales.Save(ctx, tx)
}
