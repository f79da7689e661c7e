package feed

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/order-svc/internal/store"
)

// CurrentStats returns a sale's statistics with the orders and changes that are stored but not yet published.
// It holds up publishing until the transaction ends, so that none of them is missed or counted twice.
func CurrentStats(ctx context.Context, tx mysqldb.Session, voucherID int64) (*stats.Sale, error) {
	if _, err := readState(ctx, tx, mysqldb.ForShare); err != nil {
		return nil, err
	}
	sales, err := stats.Load(ctx, tx, voucherID)
	if err != nil {
		return nil, err
	}
	// The changes are read first, so that the order of each is among those that are counted next.
	changes, err := mysqldb.Query(ctx, tx, func(r *run) []any { return []any{&r.from, &r.to, &r.size, &r.units} },
		"SELECT from_status, to_status, SUM(size), SUM(units) FROM event_runs FORCE INDEX (by_number) "+
			"WHERE number = 0 AND voucher_id = ? GROUP BY 1, 2", voucherID)
	if err != nil {
		return nil, err
	}
	sale := sales[voucherID]
	for _, r := range changes {
		sale.Move(r.from, r.to, r.tally())
	}
	last, err := store.LastSequence(ctx, tx, voucherID)
	if err != nil {
		return nil, err
	}
	return sale, sales.Count(ctx, tx, stats.AsPlaced, order.Span{VoucherID: voucherID, After: sale.PlacedThrough, Through: last})
}
