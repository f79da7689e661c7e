package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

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
	var conditions []string
	var args []any
	for voucherID, users := range usersOf {
		conditions = append(conditions, "voucher_id = ? AND user_id IN ("+mysqldb.Repeat("?", len(users))+")")
		args = append(args, mysqldb.Args(users, voucherID)...)
	}
	// Left to itself, MySQL goes on scanning the voucher's orders while it thinks that they are few.
	orders, err := mysqldb.Query(ctx, s.pools.Sale, orderFields, "SELECT "+orderColumns+" FROM orders FORCE INDEX (by_buyer) WHERE ("+
		strings.Join(conditions, " OR ")+") AND purchase_number <= ?", append(args, maxSharedHistory)...)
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
		histories[i].CutShort = histories[i].Unbroken == maxSharedHistory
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
				return []any{&h.Held.Units, &h.Dead, &h.Held.NewestOrder, &h.Orders, &h.Unbroken, &madeID}
			},
			`SELECT SUM(quantity * live), SUM(NOT live), MAX(id * live), COUNT(*), SUM(unbroken), MAX(id * made) FROM (
				SELECT id, quantity, purchase_number = ROW_NUMBER() OVER (ORDER BY purchase_number) AS unbroken,
					status NOT IN (?, ?) OR use_time IS NOT NULL AS live, request_id = ? AS made
				FROM orders FORCE INDEX (by_buyer) WHERE user_id = ? AND voucher_id = ?
			) AS history HAVING COUNT(*) > 0`, order.Cancelled, order.Refunded, r.RequestID, r.UserID, r.VoucherID)
		if err == nil && madeID != 0 {
			history.Made = new(order.Order)
			*history.Made, err = Get(ctx, s.saleWaits, madeID)
		}
		if err != nil {
			return nil, err
		}
		histories[i] = history
	}
	return histories, nil
}
