package store

import (
	"context"
	"errors"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// errUnrecorded is for a reference that another step has just recorded, or for a new redeem code that is another
// order's. A repeat sees that record, and draws another code.
var errUnrecorded = reason.Outage("the database", errors.New("the payment's reference or code is in use"))

// record begins a row of any of an order's tables.
func record(o *order.Order, values ...any) mysqldb.Row {
	return append(mysqldb.Row{o.VoucherID, o.OrderID, o.Version}, values...)
}

func insertRecords(ctx context.Context, tx mysqldb.Session, table, columns string, rows []mysqldb.Row, onDuplicate string) (int64, error) {
	return mysqldb.InsertRows(ctx, tx, table+" (voucher_id, order_id, version, "+columns+")", rows, onDuplicate)
}

func recordCodes(ctx context.Context, tx mysqldb.Session, orders []*order.Order) error {
	rows := xslices.Map(orders, func(o *order.Order) mysqldb.Row { return record(o, o.RedeemCode) })
	_, err := insertRecords(ctx, tx, "codes", "redeem_code", rows, "")
	if mysqldb.IsDuplicate(err) {
		return errUnrecorded
	}
	return err
}

// recordSteps stores all else that steps have added to their orders. It gives a code to each that has been paid.
func recordSteps(ctx context.Context, tx mysqldb.Session, changed []*outcome, code func(i int) string) error {
	var coded []*order.Order
	var redemptions, requests, refunds, replacements []mysqldb.Row
	for _, step := range changed {
		before, o := &step.before, &step.after
		if o.PaymentRef != before.PaymentRef {
			o.RedeemCode = code(len(coded))
			coded = append(coded, o)
		}
		for i, r := range o.Redemptions {
			if i == len(before.Redemptions) || r != before.Redemptions[i] {
				redemptions = append(redemptions, record(o, r.RequestID, r.Quantity, r.Time, r.UndoneVersion))
			}
		}
		for _, r := range o.RefundRequests[len(before.RefundRequests):] {
			requests = append(requests, record(o, len(o.RefundRequests), r.ID, r.Reason, r.Quantity, r.ForAll))
		}
		for _, r := range o.Refunds[len(before.Refunds):] {
			refunds = append(refunds, refundRow(&r))
		}
		if o.Reference != nil && o.Reference.NewRefund != nil {
			refunds = append(refunds, refundRow(o.Reference.NewRefund))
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
		{"redemptions", "request_id, quantity, create_time, undone_version", redemptions, "undone_version = VALUES(undone_version)"},
		{"refund_requests", "number, request_id, reason, quantity, for_all", requests, ""},
		{"refunds", refundDetails, refunds, ""},
		{"replacements", "replacement_id", replacements, ""},
	} {
		if _, err := insertRecords(ctx, tx, t.table, t.columns, t.rows, t.onDuplicate); err != nil {
			return err
		}
	}
	return recordCodes(ctx, tx, coded)
}
