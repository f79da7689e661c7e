package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// Get returns one order.
func (s *Store) Get(ctx context.Context, id int64) (order.Order, error) {
	return mysqldb.QueryOne(ctx, s.queue, order.NotFound(id), orderFields, "SELECT "+orderColumns+" FROM orders WHERE id = ?", id)
}

// Filter selects orders. A zero field selects all.
type Filter struct {
	order.Buyer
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
	var where mysqldb.Where
	where.AndIf(f.UserID != "", "user_id = ?", f.UserID)
	where.AndIf(f.VoucherID != 0, "voucher_id = ?", f.VoucherID)
	where.AndIf(f.Status != 0, "status = ?", f.Status)
	where.AndIf(!f.Begin.IsZero(), "create_time >= ?", f.Begin)
	where.AndIf(!f.End.IsZero(), "create_time < ?", f.End)

	paging, index, newestFirst := f.Before != Cursor{}, "by_time", "create_time DESC, voucher_id DESC, seq DESC"
	if f.VoucherID != 0 { // within one voucher, the ledger's order is the order in time
		index, newestFirst = "PRIMARY", "seq DESC"
		where.AndIf(paging, "seq < ?", f.Before.Sequence)
	} else {
		created := time.UnixMicro(f.Before.CreateMicros)
		where.AndIf(paging, "create_time <= ? AND (create_time, voucher_id, seq) < (?, ?, ?)", created, created, f.Before.VoucherID, f.Before.Sequence)
	}
	if f.UserID != "" {
		index = "by_buyer"
	}
	return mysqldb.Query(ctx, s.queue, orderFields,
		"SELECT "+orderColumns+" FROM orders FORCE INDEX ("+index+") WHERE TRUE"+where.SQL+" ORDER BY "+newestFirst+" LIMIT ?", append(where.Args, limit)...)
}
