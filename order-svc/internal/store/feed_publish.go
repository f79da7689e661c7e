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
		if err := insertPublished(ctx, tx, runs); err != nil {
			return err
		}
		return sales.save(ctx, tx)
	})
}

// maxCarriedBytes keeps the INSERT of one pass well within a packet.
const maxCarriedBytes = 4 << 20

// heldVouchers has the vouchers whose changes must wait for a PLACED.
type heldVouchers map[int64]bool

// PublishChanges is the job's pass. A voucher that is held holds up no other.
func (f *Feed) PublishChanges(ctx context.Context) (more bool, err error) {
	held := heldVouchers{}
	var done []run
	for more = true; more && len(done) == 0; {
		err := f.underLock(ctx, func(tx mysqldb.Session, s *feedState) error {
			var waiting []run
			if waiting, more, err = nextWaiting(ctx, tx, held); err != nil {
				return err
			}
			carried, fresh, err := sortOutCarried(ctx, tx, waiting)
			if err == nil && len(fresh) > 0 {
				fresh, err = publishRuns(ctx, tx, s, fresh, held)
			}
			done = slices.Concat(carried, fresh)
			return err
		})
		if err != nil {
			return false, err
		}
	}
	return more, deleteWaiting(ctx, f.pools.Background, done)
}

// nextWaiting returns runs by id.
// An order's next change begins only once its last has committed, so it has a higher one.
func nextWaiting(ctx context.Context, tx mysqldb.Session, except heldVouchers) (runs []run, more bool, err error) {
	others := mysqldb.If(len(except) > 0, "voucher_id NOT IN (?)", slices.Collect(maps.Keys(except)))
	runs, err = selectWaiting(ctx, tx, "PRIMARY", "TRUE"+others.SQL+" ORDER BY id LIMIT ?", append(others.Args, maxRuns)...)
	bytes := 0
	for i, r := range runs {
		if bytes += r.bytes; bytes > maxCarriedBytes && i > 0 {
			return runs[:i], true, err
		}
	}
	return runs, len(runs) == maxRuns, err
}

// publishRuns copies the runs whose orders have all been told as PLACED, and returns them. Any other holds its voucher.
func publishRuns(ctx context.Context, tx mysqldb.Session, s *feedState, runs []run, held heldVouchers) (published []run, err error) {
	sales, err := loadStats(ctx, tx, xslices.Map(runs, func(r run) int64 { return r.voucherID })...)
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		switch {
		case held[r.voucherID]:
		case r.lastSequence > sales[r.voucherID].PlacedThrough:
			held[r.voucherID] = true
		default:
			s.publish(&r)
			r.addTo(sales[r.voucherID])
			published = append(published, r)
		}
	}
	if len(published) == 0 {
		return nil, nil
	}
	if err := addWaitingChanges(ctx, tx, published); err != nil {
		return nil, err
	}
	if err := insertPublished(ctx, tx, published); err != nil {
		return nil, err
	}
	if err := insertMovements(ctx, tx, published); err != nil {
		return nil, err
	}
	return published, sales.save(ctx, tx)
}
