package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// maxSharedHistory is how many of one buyer's orders a shared SELECT returns.
const maxSharedHistory = 32

// Histories implements order.Orders. Concurrent callers share one SELECT.
func (s *Store) Histories(ctx context.Context, requests []order.Request) ([]order.History, error) {
	return s.histories(ctx, requests)
}

func (s *Store) readHistories(ctx context.Context, requests []order.Request) ([]order.History, error) {
	usersOf := map[int64][]string{}
	for _, r := range requests {
		usersOf[r.VoucherID] = append(usersOf[r.VoucherID], r.UserID)
	}
	where := mysqldb.All(mysqldb.Among("user_id", usersOf), mysqldb.Cond("purchase_number <= ?", maxSharedHistory))
	// Left to itself, MySQL goes on scanning the voucher's orders while it thinks that they are few.
	orders, err := mysqldb.Query(ctx, s.pools.Sale, func(o *order.Past) []any {
		return []any{&o.VoucherID, &o.UserID, &o.PurchaseNumber, &o.OrderID, &o.RequestID, &o.Quantity, &o.ReturnedUnits}
	}, `SELECT voucher_id, user_id, purchase_number, id, request_id, quantity, returned_units
		FROM orders FORCE INDEX (by_buyer) WHERE TRUE`+where.SQL, where.Args...)
	slices.SortFunc(orders, func(a, b order.Past) int { return cmp.Compare(a.PurchaseNumber, b.PurchaseNumber) })
	ordersOf := map[order.Buyer][]order.Past{}
	for _, o := range orders {
		ordersOf[o.Buyer] = append(ordersOf[o.Buyer], o)
	}
	histories := make([]order.History, len(requests))
	for i, r := range requests {
		for _, o := range ordersOf[r.Buyer] {
			histories[i].Add(o, r.RequestID)
		}
		histories[i].CutShort = histories[i].Consecutive == maxSharedHistory
	}
	return histories, err
}

// WholeHistories implements order.Orders. MySQL adds each one up, and gives way to the sale in between.
func (s *Store) WholeHistories(ctx context.Context, requests []order.Request) ([]order.History, error) {
	histories := make([]order.History, len(requests))
	for i, r := range requests {
		history, err := mysqldb.QueryOne(ctx, s.longReads, nil,
			func(h *order.History) []any {
				return []any{&h.Held.Units, &h.Held.GivenUp, &h.Held.NewestOrder, &h.Orders, &h.Consecutive, &h.MadeID}
			},
			`SELECT SUM(units), SUM(units = 0), `+mysqldb.LastBy("purchase_number", "id", "units > 0")+`,
				COUNT(*), SUM(consecutive), MAX(id * made) FROM (
				SELECT id, purchase_number, quantity - returned_units AS units, request_id = ? AS made,
					purchase_number = ROW_NUMBER() OVER (ORDER BY purchase_number) AS consecutive
				FROM orders FORCE INDEX (by_buyer) WHERE user_id = ? AND voucher_id = ?
			) AS history HAVING COUNT(*) > 0`, r.RequestID, r.UserID, r.VoucherID)
		if err != nil {
			return nil, err
		}
		histories[i] = history
	}
	return histories, nil
}

// Stored implements order.Orders. Concurrent callers share the reads, apart from those of new purchases.
func (s *Store) Stored(ctx context.Context, voucherID, id int64) (*order.Order, error) {
	o, err := s.retries.Do(ctx, orderKey{voucherID, id})
	switch {
	case err != nil:
		return nil, err
	case o.OrderID == 0:
		return nil, fmt.Errorf("the table orders has lost order %d", id)
	}
	return &o, nil
}

// readStored returns an order for each key, the zero one if it has none.
func readStored(ctx context.Context, pool *mysqldb.Pool, keys []orderKey) ([]order.Order, error) {
	where := ofKeys("id", keys)
	orders, err := selectOrders(ctx, pool, "FORCE INDEX (by_id) WHERE TRUE"+where.SQL, where.Args...)
	byID := indexByID(orders)
	return xslices.Map(keys, func(k orderKey) order.Order { return byID[k.id] }), err
}
