package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/audit"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// repeatBuyers narrows the audit's groupings to the few users who can have two orders.
const repeatBuyers = `(SELECT DISTINCT user_id FROM orders WHERE voucher_id = ? AND purchase_number <> 1) AS repeaters
	STRAIGHT_JOIN orders FORCE INDEX (by_buyer) ON orders.user_id = repeaters.user_id AND voucher_id = ?`

func tallyFields(t *audit.Tally) []any { return []any{&t.UserID, &t.Orders} }

// LargestHolders returns up to limit users with several live orders, most first.
func (s *Store) LargestHolders(ctx context.Context, voucherID int64, limit int) ([]audit.Tally, error) {
	return mysqldb.Query(ctx, s.db, tallyFields, "SELECT orders.user_id, COUNT(*) AS live FROM "+repeatBuyers+
		" WHERE status NOT IN (?, ?) GROUP BY orders.user_id HAVING live > 1 ORDER BY live DESC LIMIT ?",
		voucherID, voucherID, order.Cancelled, order.Refunded, limit)
}

// RepeatedRequests returns up to limit requests that made several orders.
func (s *Store) RepeatedRequests(ctx context.Context, voucherID int64, limit int) ([]audit.Tally, error) {
	return mysqldb.Query(ctx, s.db, tallyFields, "SELECT orders.user_id, COUNT(*) AS made FROM "+repeatBuyers+
		" GROUP BY orders.user_id, request_id HAVING made > 1 LIMIT ?", voucherID, voucherID, limit)
}

// LastSequence returns the highest sequence number among a voucher's orders, or 0.
func (s *Store) LastSequence(ctx context.Context, voucherID int64) (int64, error) {
	return mysqldb.QueryOne(ctx, s.db, nil, mysqldb.Column[int64], "SELECT seq FROM orders WHERE voucher_id = ? ORDER BY seq DESC LIMIT 1", voucherID)
}

// InSpan returns the span's first 1,000 orders, and MySQL's time if there is one.
func (s *Store) InSpan(ctx context.Context, span order.Span) (orders []order.Order, now time.Time, err error) {
	orders, err = mysqldb.Query(ctx, s.db, orderAndTime(&now),
		"SELECT "+orderColumns+", NOW(6) FROM orders WHERE voucher_id = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT 1000",
		span.VoucherID, span.After, span.Through)
	return orders, now, err
}
