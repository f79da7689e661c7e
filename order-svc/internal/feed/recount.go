package feed

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/pkg/lock"
)

// recountTimeout allows for reading every order of a large sale.
const recountTimeout = time.Hour

// Backfill stores the terms and the statistics of the sales that a migration has listed as lacking them.
// It returns once there are none.
func (f *Feed) Backfill(ctx context.Context, locker lock.Locker, terms order.TermsKeeper) {
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	job.RunSlow(ctx, locker, "backfill", recountTimeout, func(ctx context.Context) (more bool, err error) {
		voucherID, err := mysqldb.QueryOne(ctx, f.pools.Background, nil, mysqldb.Column[int64],
			"SELECT voucher_id FROM uncounted_sales ORDER BY voucher_id LIMIT 1")
		if err != nil {
			return false, err
		}
		if voucherID == 0 {
			finish()
			return false, nil
		}
		firstTerms := order.Entry{Buyer: order.Buyer{VoucherID: voucherID}}
		err = terms.Keep(ctx, []order.Entry{firstTerms})
		if err != nil && !errors.Is(err, order.ErrNoVoucher) { // a lost voucher is the audit's to report
			return false, err
		}
		return true, f.Recount(ctx, voucherID)
	})
}

// Recount adds the orders that had no events to an uncounted sale's statistics. It can run during a sale and twice at
// once: it holds no lock while it counts, and then applies a difference, which later events leave true.
func (f *Feed) Recount(ctx context.Context, voucherID int64) error {
	positions, err := f.ledgers.Positions(ctx, []int64{voucherID})
	if err != nil {
		return err
	}
	for _, p := range positions { // no PLACED will come for what is settled, so changes stop waiting for it
		if err := f.PublishPlaced(ctx, []order.Span{{VoucherID: voucherID, After: p.Settled, Through: p.Settled}}); err != nil {
			return err
		}
	}
	var counted, believed *stats.Sale
	err = mysqldb.AtOneInstant(ctx, f.pools.Scans, func(snapshot mysqldb.Session) (err error) {
		counted, believed, err = countAndForesee(ctx, snapshot, voucherID)
		return err
	})
	if err != nil {
		return err
	}
	return f.underLock(ctx, func(tx mysqldb.Session, _ *state) error {
		deleted, err := mysqldb.Exec(ctx, tx, "DELETE FROM uncounted_sales WHERE voucher_id = ?", voucherID)
		if err != nil || deleted == 0 { // another recount has got in first
			return err
		}
		sales, err := stats.Load(ctx, tx, voucherID)
		if err != nil {
			return err
		}
		sales[voucherID].Correct(counted, believed)
		return sales.Save(ctx, tx)
	})
}

// countAndForesee returns a sale as its orders show it, and as its statistics will once every waiting event is published.
func countAndForesee(ctx context.Context, snapshot mysqldb.Session, voucherID int64) (_, _ *stats.Sale, err error) {
	last, err := store.LastSequence(ctx, snapshot, voucherID)
	if err != nil {
		return nil, nil, err
	}
	counted := stats.Sales{voucherID: stats.NewSale()}
	if err := counted.Count(ctx, snapshot, stats.AsTheyStand, order.Span{VoucherID: voucherID, Through: last}); err != nil {
		return nil, nil, err
	}
	foreseen, err := stats.Load(ctx, snapshot, voucherID)
	if err != nil {
		return nil, nil, err
	}
	sale := foreseen[voucherID]
	if err := foreseen.Count(ctx, snapshot, stats.AsPlaced, order.Span{VoucherID: voucherID, After: sale.PlacedThrough, Through: last}); err != nil {
		return nil, nil, err
	}
	for after := int64(0); ; {
		waiting, err := selectRuns(ctx, snapshot, "by_number", "number = 0 AND id > ? ORDER BY id LIMIT ?", after, maxRuns)
		for _, r := range waiting {
			if after = r.id; r.voucherID == voucherID {
				sale.Move(r.from, r.to, r.tally())
			}
		}
		if len(waiting) < maxRuns {
			return counted[voucherID], sale, err
		}
	}
}
