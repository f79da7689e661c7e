package store

import (
	"context"
	"errors"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// errUnrecorded is for a reference that has paid another order, which the caller looks up, or for a new redeem code
// that is another order's. A repeat draws another.
var errUnrecorded = reason.Outage("the database", errors.New("the payment's reference or code is in use"))

// record begins a row of any of an order's tables.
func record(o *order.Order, values ...any) mysqldb.Row {
	return append(mysqldb.Row{o.VoucherID, o.OrderID, o.Version}, values...)
}

func insertRecords(ctx context.Context, tx mysqldb.Session, table, columns string, rows []mysqldb.Row, onDuplicate string) (int64, error) {
	return mysqldb.InsertRows(ctx, tx, table+" (voucher_id, order_id, version, "+columns+")", rows, onDuplicate)
}

// recordPayments stores the payment of each order that has just been paid.
// Where its reference has paid another, it takes that step back and lets the others stand.
func recordPayments(ctx context.Context, tx mysqldb.Session, outcomes []outcome) error {
	var paid []*outcome
	var rows []mysqldb.Row
	for i := range outcomes {
		if o := &outcomes[i].after; o.PaymentRef != outcomes[i].before.PaymentRef {
			paid, rows = append(paid, &outcomes[i]), append(rows, record(o, o.PaymentRef, true, o.PayType, o.PayValue(), o.PayTime))
		}
	}
	recorded, err := insertRecords(ctx, tx, "payments", "payment_ref, paid, pay_type, amount, create_time", rows, "paid = paid")
	if err != nil || recorded == int64(len(paid)) {
		return err
	}
	winners, err := mysqldb.Query(ctx, tx, mysqldb.Column[int64],
		"SELECT order_id FROM payments FORCE INDEX (PRIMARY) WHERE paid AND order_id IN (?)",
		xslices.Map(paid, func(o *outcome) int64 { return o.after.OrderID }))
	for _, o := range paid {
		if !slices.Contains(winners, o.after.OrderID) {
			o.after, o.refusal = o.before, errUnrecorded
		}
	}
	return err
}

func recordCodes(ctx context.Context, tx mysqldb.Session, orders []*order.Order) error {
	rows := xslices.Map(orders, func(o *order.Order) mysqldb.Row { return record(o, o.RedeemCode) })
	_, err := insertRecords(ctx, tx, "codes", "redeem_code", rows, "")
	if mysqldb.IsDuplicate(err) {
		return errUnrecorded
	}
	return err
}

// recordSteps stores all else that steps have added to their orders.
func recordSteps(ctx context.Context, tx mysqldb.Session, changed []*outcome) error {
	var coded []*order.Order
	var refusals, redemptions, requests, refunds, replacements []mysqldb.Row
	for _, step := range changed {
		before, o := &step.before, &step.after
		if o.RedeemCode != before.RedeemCode {
			coded = append(coded, o)
		}
		for _, p := range o.RefusedPayments[len(before.RefusedPayments):] {
			refusals = append(refusals, record(o, p.Ref, p.Type, p.Amount, p.Reason, p.Cause, o.EventTime))
		}
		if before.UseTime.IsZero() && !o.UseTime.IsZero() {
			redemptions = append(redemptions, record(o, o.RedeemRequestID, o.Quantity, o.UseTime, 0))
		}
		for _, requestID := range o.UndoneRedemptions[len(before.UndoneRedemptions):] {
			redemptions = append(redemptions, record(o, requestID, o.Quantity, before.UseTime, o.Version))
		}
		if number := len(o.RefundRequests); number > len(before.RefundRequests) {
			requests = append(requests, record(o, number, o.LatestRefundRequest(), o.RefundReason, o.Quantity))
		}
		if before.RefundTime.IsZero() && !o.RefundTime.IsZero() {
			refunds = append(refunds, record(o, o.PaymentRef, o.Quantity, o.PaidAmount(), o.RefundOrigin, o.RefundTime))
		}
		if o.ReplacementID != before.ReplacementID {
			replacements = append(replacements, record(o, o.ReplacementID))
		}
	}
	for _, t := range []struct {
		table, columns string
		rows           []mysqldb.Row
		onDuplicate    string
	}{
		{"payments", "payment_ref, pay_type, amount, refusal, cause, create_time", refusals, ""},
		{"redemptions", "request_id, quantity, create_time, undone_version", redemptions, "undone_version = VALUES(undone_version)"},
		{"refund_requests", "number, request_id, reason, quantity", requests, ""},
		{"refunds", "payment_ref, quantity, amount, origin, create_time", refunds, ""},
		{"replacements", "replacement_id", replacements, ""},
	} {
		if _, err := insertRecords(ctx, tx, t.table, t.columns, t.rows, t.onDuplicate); err != nil {
			return err
		}
	}
	return recordCodes(ctx, tx, coded)
}
