package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

// NextUncounted returns a voucher that a migration has listed as lacking its statistics and its terms, or 0.
func (f *Feed) NextUncounted(ctx context.Context) (int64, error) {
	return mysqldb.QueryOne(ctx, f.pools.Background, nil, mysqldb.Column[int64],
		"SELECT voucher_id FROM uncounted_sales ORDER BY voucher_id LIMIT 1")
}

// Recount adds the orders that had no events to an uncounted sale's statistics. It can run during a sale and twice at
// once: it holds no lock while it counts, and then applies a difference, which later events leave true.
func (f *Feed) Recount(ctx context.Context, voucherID, settled int64) error {
	// No PLACED will come for what is settled, so changes stop waiting for it.
	err := f.PublishPlaced(ctx, []order.Span{{VoucherID: voucherID, After: settled, Through: settled}})
	if err != nil {
		return err
	}
	var counted, believed *stats.Sale
	err = mysqldb.AtOneInstant(ctx, f.pools.Scans, func(snapshot mysqldb.Session) error {
		last, err := f.beginInstants(ctx, snapshot, voucherID)
		if err == nil {
			counted, believed, err = countAndPredict(ctx, snapshot, voucherID, last)
		}
		return err
	})
	if err != nil {
		return err
	}
	return f.underLock(ctx, func(tx mysqldb.Session, _ *feedState) error {
		deleted, err := mysqldb.Exec(ctx, tx, "DELETE FROM uncounted_sales WHERE voucher_id = ?", voucherID)
		if err != nil || deleted == 0 { // another recount has got in first
			return err
		}
		sales, err := loadStats(ctx, tx, voucherID)
		if err != nil {
			return err
		}
		sales[voucherID].Correct(counted, believed)
		return sales.save(ctx, tx)
	})
}

// beginInstants returns a voucher's last sequence number. On shards the voucher and the feed have an instant each,
// so it holds up publishing between the two.
func (f *Feed) beginInstants(ctx context.Context, snapshot mysqldb.Session, voucherID int64) (last int64, err error) {
	err = f.underLock(ctx, func(mysqldb.Session, *feedState) (err error) {
		if _, err := readFeedState(ctx, snapshot, ""); err != nil {
			return err
		}
		last, err = lastSequence(ctx, snapshot, voucherID)
		return err
	})
	return last, err
}

// countAndPredict returns a sale as its orders show it, and as its statistics will once every waiting
// event is published.
func countAndPredict(ctx context.Context, snapshot mysqldb.Session, voucherID, last int64) (_, _ *stats.Sale, err error) {
	counted := statsByVoucher{voucherID: stats.NewSale()}
	if err := counted.count(ctx, snapshot, asTheyStand, order.Span{VoucherID: voucherID, Through: last}); err != nil {
		return nil, nil, err
	}
	predicted, err := predictStats(ctx, snapshot, voucherID)
	return counted[voucherID], predicted, err
}

// predictStats returns a sale's statistics as they will be once every stored order and change is published.
// Publishing must be held up, or out of sight, so that none of them is missed or counted twice.
func predictStats(ctx context.Context, tx mysqldb.Session, voucherID int64) (*stats.Sale, error) {
	sales, err := loadStats(ctx, tx, voucherID)
	if err != nil {
		return nil, err
	}
	// The changes are read first, so that the order of each is among those that are counted next.
	waiting, err := selectWaiting(ctx, tx, "by_order", "voucher_id = ?", voucherID)
	if err != nil {
		return nil, err
	}
	_, changes, err := sortOutCarried(ctx, tx, waiting)
	if err != nil {
		return nil, err
	}
	sale := sales[voucherID]
	for _, r := range changes {
		r.addTo(sale)
	}
	last, err := lastSequence(ctx, tx, voucherID)
	if err != nil {
		return nil, err
	}
	unpublished := order.Span{VoucherID: voucherID, After: sale.PlacedThrough, Through: last}
	return sale, sales.count(ctx, tx, asPlaced, unpublished)
}
