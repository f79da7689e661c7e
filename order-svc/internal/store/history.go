package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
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
	buyers := mysqldb.AnyOf(slices.Collect(maps.Keys(usersOf)), "voucher_id = ? AND user_id IN (?)",
		func(voucherID int64) mysqldb.Row { return mysqldb.Row{voucherID, usersOf[voucherID]} })
	where := mysqldb.All(buyers, mysqldb.Cond("purchase_number <= ?", maxSharedHistory))
	// Left to itself, MySQL goes on scanning the voucher's orders while it thinks that they are few.
	orders, err := mysqldb.Query(ctx, s.pools.Sale, orderFields,
		"SELECT "+orderColumns+" FROM orders FORCE INDEX (by_buyer) WHERE TRUE"+where.SQL, where.Args...)
	slices.SortFunc(orders, func(a, b order.Order) int { return cmp.Compare(a.PurchaseNumber, b.PurchaseNumber) })
	ordersOf := map[order.Buyer][]*order.Order{}
	for i, o := range orders {
		ordersOf[o.Buyer] = append(ordersOf[o.Buyer], &orders[i])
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
		var madeID int64
		history, err := mysqldb.QueryOne(ctx, s.longReads, nil,
			func(h *order.History) []any {
				return []any{&h.Held.Units, &h.Dead, &h.Held.NewestOrder, &h.Orders, &h.Consecutive, &madeID}
			},
			`SELECT SUM(quantity * live), SUM(NOT live), MAX(id * live), COUNT(*), SUM(consecutive), MAX(id * made) FROM (
				SELECT id, quantity, purchase_number = ROW_NUMBER() OVER (ORDER BY purchase_number) AS consecutive,
					status NOT IN (?, ?) OR use_time IS NOT NULL AS live, request_id = ? AS made
				FROM orders FORCE INDEX (by_buyer) WHERE user_id = ? AND voucher_id = ?
			) AS history HAVING COUNT(*) > 0`, order.Cancelled, order.Refunded, r.RequestID, r.UserID, r.VoucherID)
		if err == nil && madeID != 0 {
			history.Made = new(order.Order)
			*history.Made, err = getOrder(ctx, s.saleWaits, madeID)
		}
		if err != nil {
			return nil, err
		}
		histories[i] = history
	}
	return histories, nil
}
