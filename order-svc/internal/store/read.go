package store

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// Get returns one order.
func (s *Store) Get(ctx context.Context, id int64) (order.Order, error) {
	return getOrder(ctx, s.pools.Reads, id)
}

// GetSeveral returns those of the orders that exist.
func (s *Store) GetSeveral(ctx context.Context, ids []int64) ([]order.Order, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return selectOrders(ctx, s.pools.Reads, "FORCE INDEX (by_id) WHERE id IN (?)", ids)
}

// Filter selects orders. A zero field selects all.
type Filter struct {
	order.Buyer
	ShopID     int64
	VariantID  variant.ID
	Status     order.Status
	Begin, End time.Time
	Before     Cursor
}

// Cursor is an order's place in a list.
type Cursor struct {
	CreateMicros, VoucherID, Sequence int64
}

// CursorOf returns the place of o.
func CursorOf(o order.Order) Cursor { return Cursor{o.CreateTime.UnixMicro(), o.VoucherID, o.Sequence} }

// List returns up to limit orders, newest first.
func (s *Store) List(ctx context.Context, f Filter, limit int) ([]order.Order, error) {
	rows, err := s.search(ctx, f, limit)
	if err != nil {
		return nil, err
	}
	if f.UserID != "" {
		return complete(ctx, s.pools.Reads, rows)
	}
	return complete(ctx, s.pools.Scans, rows)
}

// search sorts the orders that an index narrows the filter to, if they are few.
// Otherwise it walks back in time until the page is full.
func (s *Store) search(ctx context.Context, f Filter, limit int) ([]row, error) {
	var (
		user    = mysqldb.If(f.UserID != "", "user_id = ?", f.UserID)
		voucher = mysqldb.If(f.VoucherID != 0, "voucher_id = ?", f.VoucherID)
		size    = mysqldb.If(f.VariantID != 0, "variant_id = ?", f.VariantID)
		status  = mysqldb.If(f.Status != 0, "owes_unit IN (FALSE, TRUE) AND status = ?", f.Status)
		period  = mysqldb.All(mysqldb.If(!f.Begin.IsZero(), "create_us >= ?", f.Begin.UnixMicro()),
			mysqldb.If(!f.End.IsZero(), "create_us < ?", f.End.UnixMicro()))
	)
	if f.ShopID != 0 {
		ids, err := vouchersOfShop(ctx, s.pools.Reads, f.ShopID)
		if len(ids) == 0 || f.VoucherID != 0 && !slices.Contains(ids, f.VoucherID) {
			return nil, err
		}
		if f.VoucherID == 0 {
			voucher = mysqldb.OfVouchers(ids)
		}
	}
	walk := mysqldb.Walk[row]{
		Range: orders("by_time", period), Key: []string{"create_us", "voucher_id", "seq"}, Descending: true,
		Filter: mysqldb.All(user, voucher, size, status), Columns: rowColumns, Fields: rowFields,
	}
	before := mysqldb.Place{f.Before.CreateMicros, f.Before.VoucherID, f.Before.Sequence}
	if f.VoucherID != 0 && period.SQL == "" { // within one voucher, the ledger's order is the order in time
		walk.Range, walk.Filter = orders("PRIMARY", voucher), mysqldb.All(user, size, status)
		walk.Key, before = walk.Key[2:], before[2:]
	}
	if f.Before == (Cursor{}) {
		before = nil
	}

	for _, shortcut := range []struct {
		applies bool
		entries mysqldb.Range
		pool    *mysqldb.Pool
	}{
		{f.UserID != "", orders("by_buyer", user, voucher), s.pools.Reads}, // a buyer's own orders wait for no audit
		{f.Status != 0, orders("by_status", status), s.pools.Scans},
		{f.VoucherID != 0 && period.SQL != "", orders("PRIMARY", voucher), s.pools.Scans},
	} {
		if !shortcut.applies {
			continue
		}
		count, err := shortcut.entries.Count(ctx, shortcut.pool, mysqldb.Window)
		if err != nil || count == 0 {
			return nil, err
		}
		if count < mysqldb.Window {
			walk.Range, walk.Filter = shortcut.entries, mysqldb.All(user, voucher, size, status, period)
			return walk.Sorted(ctx, shortcut.pool, before, limit)
		}
	}
	if f.ShopID != 0 && f.VoucherID == 0 {
		gathering := walk
		gathering.Filter = mysqldb.All(user, status, period)
		if rows, done, err := s.gather(ctx, gathering, voucher, before, limit); done || err != nil {
			return rows, err
		}
	}
	return walk.Page(ctx, s.pools.Scans, before, limit)
}

func orders(index string, conditions ...mysqldb.Where) mysqldb.Range {
	return mysqldb.Range{Table: "orders", Index: index, Where: mysqldb.All(conditions...)}
}
