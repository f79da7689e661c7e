package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// errUnrecorded is what a caller hears only if the new redeem code is another order's. A repeat draws another.
var errUnrecorded = reason.Outage("the database", errors.New("the payment's reference or code is in use"))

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
	recorded, err := mysqldb.Exec(ctx, tx, insertPayments(len(paid))+" ON DUPLICATE KEY UPDATE order_id = order_id", args...)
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

// recordCodes claims the codes of orders that are born paid. They have no reference, and get one that is not UTF-8, as no caller's can be.
func recordCodes(ctx context.Context, tx mysqldb.Session, orders []order.Order) error {
	if len(orders) == 0 {
		return nil
	}
	var args []any
	for _, o := range orders {
		args = append(args, fmt.Appendf([]byte{0xff}, "%d", o.OrderID), o.RedeemCode, o.OrderID)
	}
	_, err := mysqldb.Exec(ctx, tx, insertPayments(len(orders)), args...)
	return err
}

func insertPayments(rows int) string {
	return "INSERT INTO payments (payment_ref, redeem_code, order_id) VALUES " + mysqldb.Repeat("(?,?,?)", rows)
}
