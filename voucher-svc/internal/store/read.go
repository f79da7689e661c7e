package store

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Find returns those of the vouchers that exist, by id.
func (s *Store) Find(ctx context.Context, ids []int64) (map[int64]voucher.Voucher, error) {
	vouchers, err := mysqldb.Query(ctx, s.db, voucherFields,
		"SELECT "+voucherColumns+statementTime+" FROM vouchers WHERE id IN ("+mysqldb.Repeat("?", len(ids))+")", mysqldb.Args(ids)...)
	found := make(map[int64]voucher.Voucher, len(vouchers))
	for _, v := range vouchers {
		found[v.ID] = v
	}
	return found, err
}

// Filter selects vouchers. A zero field selects all.
type Filter struct {
	ShopID     int64
	State      voucher.State
	PublicOnly bool
	BeforeID   int64
}

// stateColumn is voucher.Sale.State in SQL.
var stateColumn = fmt.Sprintf(`CASE WHEN NOW(6) >= end_time THEN %d WHEN paused THEN %d
	WHEN NOW(6) < begin_time THEN %d WHEN remaining_stock <= 0 THEN %d ELSE %d END`,
	voucher.Ended, voucher.Paused, voucher.NotStarted, voucher.SoldOut, voucher.OnSale)

// List returns up to limit vouchers, newest first.
func (s *Store) List(ctx context.Context, filter Filter, limit int) ([]voucher.Voucher, error) {
	var where mysqldb.Where
	where.AndIf(filter.ShopID != 0, "shop_id = ?", filter.ShopID)
	where.AndIf(filter.State != 0, stateColumn+" = ?", filter.State)
	where.AndIf(filter.PublicOnly, "NOT hidden")
	where.AndIf(filter.BeforeID != 0, "id < ?", filter.BeforeID)
	return mysqldb.Query(ctx, s.queue, voucherFields,
		"SELECT "+voucherColumns+statementTime+" FROM vouchers WHERE TRUE"+where.SQL+" ORDER BY id DESC LIMIT ?", append(where.Args, limit)...)
}

// Snapshots returns the sales that exist among ids.
func (s *Store) Snapshots(ctx context.Context, ids []int64) ([]voucher.Snapshot, error) {
	return mysqldb.Query(ctx, s.db, func(s *voucher.Snapshot) []any { return append(saleFields(&s.Sale), &s.SettledSequence) },
		"SELECT "+saleColumns+statementTime+", settled_seq FROM vouchers JOIN settlements ON voucher_id = id WHERE id IN ("+
			mysqldb.Repeat("?", len(ids))+")", mysqldb.Args(ids)...)
}

// Summarize takes no lock. Its figures agree because one statement reads them all.
func (s *Store) Summarize(ctx context.Context, id int64) (voucher.Summary, error) {
	var adjustments int
	summary, err := mysqldb.QueryOne(ctx, s.db, voucher.NotFound(id), func(s *voucher.Summary) []any {
		return append(voucherFields(&s.Voucher), &s.InitialStock, &s.SettledSequence, &s.EntryCount, &s.RestoredCount, &adjustments)
	}, "SELECT "+voucherColumns+statementTime+`, initial_stock, settled_seq, entries, restored,
			(SELECT COUNT(*) FROM adjustments WHERE adjustments.voucher_id = vouchers.id)
		FROM vouchers JOIN settlements ON voucher_id = id
		JOIN (SELECT COUNT(*) AS entries, COALESCE(SUM(restored), 0) AS restored FROM ledger WHERE voucher_id = ?) AS counted
		WHERE id = ?`, id, id)
	if err != nil {
		return summary, err
	}
	summary.Adjustments, err = mysqldb.Query(ctx, s.db, adjustmentFields,
		"SELECT "+adjustmentColumns+" FROM adjustments WHERE voucher_id = ? ORDER BY id LIMIT ?", id, adjustments)
	return summary, err
}
