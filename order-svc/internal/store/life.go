package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// Change takes a step under the order's row lock, so that racing steps have one winner.
func (s *Store) Change(ctx context.Context, id int64, step order.Step) (o order.Order, err error) {
	var refusal error
	err = s.queue.Transact(ctx, func(tx mysqldb.Session) error {
		// NOW is fixed when a statement starts; SYSDATE is read after the wait for the lock.
		var now time.Time
		before, err := mysqldb.QueryOne(ctx, tx, order.NotFound(id), orderAndTime(&now),
			"SELECT "+orderColumns+", SYSDATE(6) FROM orders WHERE id = ? FOR UPDATE", id)
		if err != nil {
			return err
		}
		o = before
		// A refused step still commits, since the order may have expired on the way.
		if refusal = o.Take(step, now); o.Status == before.Status {
			return nil
		}
		if o.PaymentRef != before.PaymentRef {
			_, err := mysqldb.Exec(ctx, tx, "INSERT INTO payments (payment_ref, redeem_code, order_id) VALUES (?, ?, ?)", o.PaymentRef, o.RedeemCode, id)
			if err != nil {
				return err
			}
		}
		return update(ctx, tx, o)
	})
	if err != nil {
		return o, err
	}
	return o, refusal
}

func update(ctx context.Context, tx mysqldb.Session, o order.Order) error {
	_, err := mysqldb.Exec(ctx, tx, `UPDATE orders SET
		status = ?, owes_unit = ?, pay_type = ?, payment_ref = ?, redeem_code = ?, redeem_request_id = ?, cancel_reason = ?,
		refund_requests = ?, refund_reason = ?, pay_time = ?, use_time = ?, cancel_time = ?, refund_time = ?, update_time = ?
		WHERE id = ?`,
		o.Status, o.OwesUnit, o.PayType, o.PaymentRef, o.RedeemCode, o.RedeemRequestID, o.CancelReason,
		idList(o.RefundRequests), o.RefundReason,
		optionalTime(o.PayTime), optionalTime(o.UseTime), optionalTime(o.CancelTime), optionalTime(o.RefundTime), o.UpdateTime, o.OrderID)
	return err
}

// Pay is Change for a payment, whose reference may pay only one order.
func (s *Store) Pay(ctx context.Context, id int64, payment order.Payment) (order.Order, error) {
	o, err := s.Change(ctx, id, order.Pay(payment))
	if err == nil || reason.Of(err) == reason.Unavailable && !mysqldb.IsDuplicate(err) {
		return o, err
	}
	// Before any other refusal: those tell the shop to refund a payment, and this one is in use.
	paid, lookupErr := mysqldb.QueryOne(ctx, s.queue, nil, mysqldb.Column[int64], "SELECT order_id FROM payments WHERE payment_ref = ?", payment.Ref)
	switch {
	case lookupErr != nil:
		return o, lookupErr
	case paid != 0 && paid != id:
		return o, reason.PaymentRefUsed.Errorf("payment_ref %q has paid order %d", payment.Ref, paid)
	}
	return o, err
}

// IDOfCode returns the id of the order that has this redeem code.
func (s *Store) IDOfCode(ctx context.Context, code string) (int64, error) {
	return mysqldb.QueryOne(ctx, s.queue, reason.NotFound.Errorf("no order has this redeem_code"), mysqldb.Column[int64],
		"SELECT order_id FROM payments WHERE redeem_code = ?", code)
}
