package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

const payments = "payments (payment_ref, redeem_code, order_id)"

// errUnrecorded is what a caller hears only if the new redeem code is another order's. A repeat draws another.
var errUnrecorded = reason.Outage("the database", errors.New("the payment's reference or code is in use"))

// recordPayments claims the reference and the code of each order that has just been paid.
// Where one is in use, it takes that payment back and lets the others stand.
func recordPayments(ctx context.Context, tx mysqldb.Session, outcomes []outcome) error {
	var paid []*outcome
	var rows []mysqldb.Row
	for i, o := range outcomes {
		if o.after.PaymentRef != o.before.PaymentRef {
			paid = append(paid, &outcomes[i])
			rows = append(rows, mysqldb.Row{o.after.PaymentRef, o.after.RedeemCode, o.after.OrderID})
		}
	}
	recorded, err := mysqldb.InsertRows(ctx, tx, payments, rows, "order_id = order_id")
	if err != nil || recorded == int64(len(paid)) {
		return err
	}
	type claim struct {
		ref     string
		orderID int64
	}
	claims, err := mysqldb.Query(ctx, tx, func(c *claim) []any { return []any{&c.ref, &c.orderID} },
		"SELECT payment_ref, order_id FROM payments WHERE payment_ref IN (?)",
		xslices.Map(paid, func(o *outcome) string { return o.after.PaymentRef }))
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

// recordCodes claims the codes of orders that are born paid.
// They have no reference, and get one that is not UTF-8, as no caller's can be.
func recordCodes(ctx context.Context, tx mysqldb.Session, orders []order.Order) error {
	rows := xslices.Map(orders, func(o order.Order) mysqldb.Row {
		return mysqldb.Row{fmt.Appendf([]byte{0xff}, "%d", o.OrderID), o.RedeemCode, o.OrderID}
	})
	_, err := mysqldb.InsertRows(ctx, tx, payments, rows, "")
	return err
}
