package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// LastSequence returns the highest sequence number among a voucher's orders, or 0.
func (s *Store) LastSequence(ctx context.Context, voucherID int64) (int64, error) {
	return lastSequence(ctx, s.pools.Scans, voucherID)
}

// InSpan returns the span's first 1,000 orders, and MySQL's time if there is one.
func (s *Store) InSpan(ctx context.Context, span order.Span) (orders []order.Order, now time.Time, err error) {
	rows, err := mysqldb.Query(ctx, s.pools.Scans, rowAndTime(&now),
		"SELECT "+rowColumns+
			", NOW(6) FROM orders FORCE INDEX (PRIMARY) WHERE voucher_id = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT 1000",
		span.VoucherID, span.After, span.Through)
	if err == nil {
		orders, err = complete(ctx, s.pools.Scans, rows)
	}
	return orders, now, err
}

// MoneyOf implements audit.Orders.
func (s *Store) MoneyOf(ctx context.Context, orderIDs []int64) (payments []order.RecordedPayment, refusals []order.Refund, err error) {
	if len(orderIDs) == 0 {
		return nil, nil, nil
	}
	err = mysqldb.AtOneInstant(ctx, s.pools.Scans, func(snapshot mysqldb.Session) error {
		payments, err = mysqldb.Query(ctx, snapshot, paymentFields,
			"SELECT "+paymentColumns+" FROM payments FORCE INDEX (PRIMARY) WHERE state IN (?) AND order_id IN (?)",
			[]order.PaymentState{order.Matched, order.Refused, order.Unmatched}, orderIDs)
		if err != nil {
			return err
		}
		refusals, err = mysqldb.Query(ctx, snapshot, refundFields,
			"SELECT "+refundColumns+" FROM refunds FORCE INDEX (PRIMARY) WHERE origin = ? AND order_id IN (?)",
			order.RefundByPaymentRefused, orderIDs)
		return err
	})
	return payments, refusals, err
}
