package feed

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/order-svc/internal/store"
)

// Upgrade is what CompleteUpgrade found.
type Upgrade struct {
	CompleteTime       time.Time
	Counted, Corrected int64
}

// CompleteUpgrade corrects each sale's statistics for what replicas without a feed have done. None of those may
// be running any more. It can run during a sale, twice at once, and again after a failure.
func (f *Feed) CompleteUpgrade(ctx context.Context) (u Upgrade, err error) {
	for voucherID := int64(0); ; u.Counted++ {
		if voucherID, err = store.NextVoucher(ctx, f.pools.Scans, voucherID); err != nil {
			return u, err
		}
		if voucherID == 0 {
			break
		}
		corrected, err := f.recount(ctx, voucherID)
		if err != nil {
			return u, err
		}
		if corrected {
			u.Corrected++
		}
	}
	err = f.underLock(ctx, func(_ mysqldb.Session, s *state) error {
		if s.completeTime.IsZero() {
			s.completeTime = s.now
		}
		u.CompleteTime = s.completeTime
		return nil
	})
	return u, err
}

// skipSettled stops waiting for the PLACED of orders that an older release has settled.
func (f *Feed) skipSettled(ctx context.Context, voucherIDs []int64) error {
	positions, err := f.ledgers.Positions(ctx, voucherIDs)
	if err != nil || len(positions) == 0 {
		return err
	}
	return f.PublishPlaced(ctx, wire.Each(positions, func(p order.Position) order.Span {
		return order.Span{VoucherID: p.VoucherID, After: p.Settled, Through: p.Settled}
	}))
}

// recount holds no lock while it counts. It applies a difference, which later events leave true.
func (f *Feed) recount(ctx context.Context, voucherID int64) (corrected bool, err error) {
	if err := f.skipSettled(ctx, []int64{voucherID}); err != nil {
		return false, err
	}
	var counted, believed *stats.Sale
	err = mysqldb.AtOneInstant(ctx, f.pools.Scans, func(snapshot mysqldb.Session) (err error) {
		counted, believed, err = countAndForesee(ctx, snapshot, voucherID)
		return err
	})
	if err != nil || counted.Agrees(believed) {
		return false, err
	}
	return true, f.underLock(ctx, func(tx mysqldb.Session, s *state) error {
		sales, err := stats.Load(ctx, tx, voucherID)
		if err != nil || sales[voucherID].Corrections != believed.Corrections {
			return err
		}
		s.completeTime = time.Time{}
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
