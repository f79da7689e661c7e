package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// Save implements order.Orders. Concurrent callers share one INSERT.
func (s *Store) Save(ctx context.Context, entries []order.Entry) ([]order.Order, error) {
	orders, err := s.inserts(ctx, entries)
	if err != nil && reason.Of(err) == "" { // a full queue too: the units are taken, so it is too late to refuse
		return nil, reason.Outage("the database", err)
	}
	return orders, err
}

func (s *Store) saveTogether(ctx context.Context, entries []order.Entry) ([]order.Order, error) {
	orders, _, err := insert(ctx, s.pools.Sale, entries)
	return orders, err
}

// SaveAll is Save for a job. It returns how many had no order.
func (s *Store) SaveAll(ctx context.Context, entries []order.Entry) (written int64, err error) {
	orders, written, err := insert(ctx, s.pools.Background, entries)
	for i := 0; err == nil && i < len(entries); i++ {
		err = entries[i].CheckStored(orders[i])
	}
	return written, err
}

// insert returns, for each entry, the order that is stored under its id.
func insert(ctx context.Context, pool *mysqldb.Pool, entries []order.Entry) (orders []order.Order, written int64, err error) {
	orders = make([]order.Order, len(entries))
	ids := make([]int64, len(entries))
	args := make([]any, 0, 10*len(entries))
	for i, e := range entries {
		orders[i], ids[i] = order.New(e), e.OrderID
		args = append(args, e.VoucherID, e.Sequence, e.OrderID, e.UserID, e.PurchaseNumber, e.RequestID, e.PayValue, e.Currency, e.CreateTime, e.PayDeadline)
	}
	written, err = mysqldb.Exec(ctx, pool, "INSERT INTO orders ("+entryColumns+") VALUES "+
		mysqldb.Repeat("(?,?,?,?,?,?,?,?,?,?)", len(entries))+" ON DUPLICATE KEY UPDATE id = id", args...)
	if err != nil || written == int64(len(entries)) {
		return orders, written, err
	}
	// Some were there already, and may have been paid or cancelled since.
	stored, err := mysqldb.Query(ctx, pool, orderFields,
		"SELECT "+orderColumns+" FROM orders FORCE INDEX (by_id) WHERE id IN ("+mysqldb.Repeat("?", len(ids))+")", mysqldb.Args(ids)...)
	byID := indexByID(stored)
	for i, id := range ids {
		orders[i] = byID[id]
	}
	return orders, written, err
}
