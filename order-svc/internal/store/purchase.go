package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// History returns all of the buyer's orders. Concurrent callers share one SELECT.
func (s *Store) History(ctx context.Context, buyer order.Buyer) (order.History, error) {
	return s.histories.Do(ctx, buyer)
}

func (s *Store) readHistories(ctx context.Context, buyers []order.Buyer) ([]order.History, error) {
	usersOf := map[int64][]string{}
	for _, buyer := range buyers {
		usersOf[buyer.VoucherID] = append(usersOf[buyer.VoucherID], buyer.UserID)
	}
	var conditions []string
	var args []any
	for voucherID, users := range usersOf {
		conditions = append(conditions, "voucher_id = ? AND user_id IN ("+mysqldb.Repeat("?", len(users))+")")
		args = append(args, mysqldb.Args(users, voucherID)...)
	}
	// Left to itself, MySQL goes on scanning the voucher's orders while it thinks that they are few.
	orders, err := mysqldb.Query(ctx, s.pools.Sale, orderFields,
		"SELECT "+orderColumns+" FROM orders FORCE INDEX (by_buyer) WHERE "+strings.Join(conditions, " OR "), args...)
	found := map[order.Buyer]order.History{}
	for _, o := range orders {
		found[o.Buyer] = append(found[o.Buyer], o)
	}
	histories := make([]order.History, len(buyers))
	for i, buyer := range buyers {
		histories[i] = found[buyer]
	}
	return histories, err
}

// Save commits the entry's order unless it exists, and returns the order as
// stored. Concurrent callers share one INSERT.
func (s *Store) Save(ctx context.Context, entry order.Entry) (order.Order, error) {
	o, err := s.inserts.Do(ctx, entry)
	if err != nil { // a full queue too: the unit is taken, so it is too late to refuse
		return o, reason.Outage("the database", err)
	}
	return o, checkStored(entry, o)
}

func (s *Store) saveTogether(ctx context.Context, entries []order.Entry) ([]order.Order, error) {
	orders, _, err := insert(ctx, s.pools.Sale, entries)
	return orders, err
}

// SaveAll is Save for many entries. It returns how many had no order.
func (s *Store) SaveAll(ctx context.Context, entries []order.Entry) (written int64, err error) {
	orders, written, err := insert(ctx, s.pools.Background, entries)
	for i := 0; err == nil && i < len(entries); i++ {
		err = checkStored(entries[i], orders[i])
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

// checkStored fails only if the two databases disagree, as after one was restored from a backup.
func checkStored(entry order.Entry, stored order.Order) error {
	if stored.Buyer != entry.Buyer || stored.Sequence != entry.Sequence {
		return fmt.Errorf("another order is in the place of entry %d of voucher %d; audit the voucher", entry.Sequence, entry.VoucherID)
	}
	return nil
}
