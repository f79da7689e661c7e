package store

import (
	"context"
	"errors"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// errUnrecorded is what a caller hears only if the new redeem code is another order's. A repeat draws another.
var errUnrecorded = reason.Outage("the database", errors.New("the payment's reference or code is in use"))

// Pay is Change for a payment, whose reference may pay only one order.
func (s *Store) Pay(ctx context.Context, id int64, caller order.Actor, payment order.Payment) (order.Order, error) {
	o, err := s.Change(ctx, id, caller, order.Pay(payment))
	if err == nil || o.OrderID == 0 && reason.Of(err) != reason.NotFound {
		return o, err
	}
	// Before any other refusal: those tell the shop to refund a payment, and this one is in use.
	paid, lookupErr := mysqldb.QueryOne(ctx, s.saleWaits, nil, mysqldb.Column[int64], "SELECT order_id FROM payments WHERE payment_ref = ?", payment.Ref)
	switch {
	case lookupErr != nil:
		return o, lookupErr
	case paid != 0 && paid != id:
		return o, reason.PaymentRefUsed.Errorf("payment_ref %q has paid order %d", payment.Ref, paid)
	}
	return o, err
}

// recordPayments claims the reference and the code of each order that has just been paid.
// Where one is in use, it takes that payment back and lets the others stand.
func recordPayments(ctx context.Context, tx mysqldb.Session, outcomes []outcome) error {
	var paid []*outcome
	var args []any
	for i, o := range outcomes {
		if o.after.PaymentRef != o.before.PaymentRef {
			paid, args = append(paid, &outcomes[i]), append(args, o.after.PaymentRef, o.after.RedeemCode, o.after.OrderID)
		}
	}
	if len(paid) == 0 {
		return nil
	}
	recorded, err := mysqldb.Exec(ctx, tx, "INSERT INTO payments (payment_ref, redeem_code, order_id) VALUES "+
		mysqldb.Repeat("(?,?,?)", len(paid))+" ON DUPLICATE KEY UPDATE order_id = order_id", args...)
	if err != nil || recorded == int64(len(paid)) {
		return err
	}
	type claim struct {
		ref     string
		orderID int64
	}
	claims, err := mysqldb.Query(ctx, tx, func(c *claim) []any { return []any{&c.ref, &c.orderID} },
		"SELECT payment_ref, order_id FROM payments WHERE payment_ref IN ("+mysqldb.Repeat("?", len(paid))+")",
		mysqldb.Args(wire.Each(paid, func(o *outcome) string { return o.after.PaymentRef }))...)
	orderOf := make(map[string]int64, len(claims))
	for _, c := range claims {
		orderOf[c.ref] = c.orderID
	}
	for _, o := range paid {
		if orderOf[o.after.PaymentRef] != o.after.OrderID {
			o.after, o.refusal = o.before, errUnrecorded
		}
	}
	return err
}

// IDOfCode returns the id of the order that has this redeem code.
func (s *Store) IDOfCode(ctx context.Context, code string) (int64, error) {
	return mysqldb.QueryOne(ctx, s.saleWaits, reason.NotFound.Errorf("no order has this redeem_code"), mysqldb.Column[int64],
		"SELECT order_id FROM payments WHERE redeem_code = ?", code)
}
