package store

import (
	"context"
	"strings"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// Count returns how many orders are stored in each span, by voucher. No voucher may have two spans.
func (s *Store) Count(ctx context.Context, spans ...order.Span) (map[int64]int64, error) {
	var args []any
	for _, span := range spans {
		args = append(args, span.VoucherID, span.After, span.Through)
	}
	type count struct{ voucherID, orders int64 }
	rows, err := mysqldb.Query(ctx, s.db, func(c *count) []any { return []any{&c.voucherID, &c.orders} },
		"SELECT voucher_id, COUNT(*) FROM orders FORCE INDEX (PRIMARY) WHERE FALSE"+
			strings.Repeat(" OR voucher_id = ? AND seq > ? AND seq <= ?", len(spans))+" GROUP BY voucher_id", args...)
	counts := make(map[int64]int64, len(rows))
	for _, row := range rows {
		counts[row.voucherID] = row.orders
	}
	return counts, err
}

// Expire cancels up to limit unpaid orders whose deadline has come, and returns how many.
func (s *Store) Expire(ctx context.Context, limit int) (int64, error) {
	return mysqldb.ExecAlone(ctx, s.db, `UPDATE orders FORCE INDEX (by_chore)
		SET status = ?, owes_unit = TRUE, cancel_reason = ?, cancel_time = NOW(6), update_time = NOW(6)
		WHERE owes_unit = FALSE AND status = ? AND pay_deadline <= NOW(6) LIMIT ?`,
		order.Cancelled, order.Expired, order.Unpaid, limit)
}

// CountOwing returns how many dead orders owe their unit.
func (s *Store) CountOwing(ctx context.Context) (int64, error) {
	return mysqldb.QueryOne(ctx, s.db, nil, mysqldb.Column[int64], "SELECT COUNT(*) FROM orders FORCE INDEX (by_chore) WHERE owes_unit = TRUE")
}

// Owing returns the ids of up to limit dead orders that owe their unit, by voucher.
func (s *Store) Owing(ctx context.Context, exceptVouchers []int64, limit int) (map[int64][]int64, error) {
	var where mysqldb.Where
	for _, id := range exceptVouchers {
		where.AndIf(true, "voucher_id <> ?", id)
	}
	rows, err := mysqldb.Query(ctx, s.db, func(e *order.Entry) []any { return []any{&e.VoucherID, &e.OrderID} },
		"SELECT voucher_id, id FROM orders FORCE INDEX (by_chore) WHERE owes_unit = TRUE AND status IN (?, ?)"+where.SQL+" LIMIT ?",
		append(mysqldb.Args(where.Args, order.Cancelled, order.Refunded), limit)...)
	owing := map[int64][]int64{}
	for _, row := range rows {
		owing[row.VoucherID] = append(owing[row.VoucherID], row.OrderID)
	}
	return owing, err
}

// MarkRestored notes that these orders' units are back on sale.
func (s *Store) MarkRestored(ctx context.Context, ids []int64) error {
	_, err := mysqldb.ExecAlone(ctx, s.db,
		"UPDATE orders FORCE INDEX (by_id) SET owes_unit = FALSE WHERE id IN ("+mysqldb.Repeat("?", len(ids))+")", mysqldb.Args(ids)...)
	return err
}
