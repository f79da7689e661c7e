package store

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Find returns those of the vouchers that exist, by id.
func (s *Store) Find(ctx context.Context, ids []int64) (map[int64]voucher.Voucher, error) {
	vouchers, err := mysqldb.Query(ctx, s.pools.Reads, voucherFields,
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
var stateColumn = fmt.Sprintf(`CASE WHEN cancelled THEN %d WHEN NOW(6) >= end_time THEN %d WHEN paused THEN %d
	WHEN NOW(6) < begin_time OR admission = %d AND draw_time IS NULL THEN %d WHEN remaining_stock <= wanted_units THEN %d ELSE %d END`,
	voucher.Cancelled, voucher.Ended, voucher.Paused, voucher.Draw, voucher.NotStarted, voucher.SoldOut, voucher.OnSale)

type listing struct {
	Filter
	limit int
}

// List returns up to limit vouchers, newest first. A crowd that asks for one page shares it.
func (s *Store) List(ctx context.Context, filter Filter, limit int) ([]voucher.Voucher, error) {
	return s.lists(ctx, listing{filter, limit})
}

func (s *Store) list(ctx context.Context, l listing) ([]voucher.Voucher, error) {
	index := "PRIMARY"
	if l.ShopID != 0 {
		index = "by_shop"
	}
	return mysqldb.Walk[voucher.Voucher]{
		Range: mysqldb.Range{Table: "vouchers", Index: index, Where: mysqldb.All(
			mysqldb.If(l.ShopID != 0, "shop_id = ?", l.ShopID),
			mysqldb.If(l.BeforeID != 0, "id < ?", l.BeforeID),
		)},
		Key: []string{"id"}, Descending: true,
		Filter:  mysqldb.All(mysqldb.If(l.State != 0, stateColumn+" = ?", l.State), mysqldb.If(l.PublicOnly, "NOT hidden")),
		Columns: voucherColumns + statementTime, Fields: voucherFields,
	}.Page(ctx, s.pools.Scans, nil, l.limit)
}
