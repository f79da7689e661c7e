package store

import (
	"database/sql/driver"
	"encoding/json"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const (
	saleColumns = "voucher_id, seq, id, user_id, purchase_number, request_id, pay_value, currency, create_time, " +
		"terms_version, quantity"
	entryColumns = saleColumns + ", payment_not_needed, COALESCE(sold_deadline, pay_deadline)"
	orderColumns = entryColumns +
		`, status, owes_unit, pay_type, payment_ref, redeem_code, redeem_request_id, cancel_reason,
		refund_requests, refund_reason, pay_time, use_time, cancel_time, refund_time,
		COALESCE(update_time, create_time), version, event_time,
		pay_deadline, replacement_id, refused_payments, undone_redemptions, refund_origin`
)

func entryFields(e *order.Entry) []any {
	return []any{
		&e.VoucherID, &e.Sequence, &e.OrderID, &e.UserID, &e.PurchaseNumber, &e.RequestID, &e.PayValue,
		&e.Currency, &e.CreateTime,
		&e.TermsVersion, &e.Quantity, &e.PaymentNotNeeded, &e.PayDeadline,
	}
}

type optionalTime = mysqldb.OptionalTime

func orderFields(o *order.Order) []any {
	return append(entryFields(&o.Entry),
		&o.Status, &o.OwesUnit, &o.PayType, &o.PaymentRef, &o.RedeemCode, &o.RedeemRequestID, &o.CancelReason,
		(*list[string])(&o.RefundRequests), &o.RefundReason,
		(*optionalTime)(&o.PayTime), (*optionalTime)(&o.UseTime),
		(*optionalTime)(&o.CancelTime), (*optionalTime)(&o.RefundTime), &o.UpdateTime,
		&o.Version, (*optionalTime)(&o.EventTime),
		&o.Deadline, &o.ReplacementID,
		(*list[order.RefusedPayment])(&o.RefusedPayments), (*list[string])(&o.UndoneRedemptions),
		&o.RefundOrigin,
	)
}

// changeableColumns are those that a step can change, and changeableRow is their values.
var changeableColumns = [...]string{
	"status", "owes_unit", "pay_type", "payment_ref", "redeem_code", "redeem_request_id", "cancel_reason",
	"refund_requests", "refund_reason", "pay_time", "use_time", "cancel_time", "refund_time", "update_time",
	"version", "event_time",
	"pay_deadline", "sold_deadline", "replacement_id", "refused_payments", "undone_redemptions", "refund_origin",
}

type changeableRow [len(changeableColumns)]driver.Value

func changeableValues(o order.Order) changeableRow {
	var soldDeadline time.Time
	if !o.Deadline.Equal(o.PayDeadline) {
		soldDeadline = o.PayDeadline
	}
	return changeableRow{
		int64(o.Status), o.OwesUnit, int64(o.PayType), o.PaymentRef, o.RedeemCode,
		o.RedeemRequestID, int64(o.CancelReason),
		listValue(o.RefundRequests), o.RefundReason,
		optionalTime(o.PayTime), optionalTime(o.UseTime), optionalTime(o.CancelTime),
		optionalTime(o.RefundTime), o.UpdateTime,
		int64(o.Version), optionalTime(o.EventTime),
		o.Deadline, optionalTime(soldDeadline), o.ReplacementID, listValue(o.RefusedPayments),
		listValue(o.UndoneRedemptions),
		int64(o.RefundOrigin),
	}
}

func indexByID(orders []order.Order) map[int64]order.Order {
	byID := make(map[int64]order.Order, len(orders))
	for _, o := range orders {
		byID[o.OrderID] = o
	}
	return byID
}

// orderAndTime reads an order's columns and then a clock, into now.
func orderAndTime(now *time.Time) func(*order.Order) []any {
	return func(o *order.Order) []any { return append(orderFields(o), now) }
}

// list is a JSON array, or NULL when empty.
type list[Item any] []Item

func (l *list[Item]) Scan(column any) error {
	*l = nil
	if array, present := column.([]byte); present {
		return json.Unmarshal(array, l)
	}
	return nil
}

func listValue[Item any](l []Item) driver.Value {
	if len(l) == 0 {
		return nil
	}
	array, _ := json.Marshal(l) // strings and numbers cannot fail
	return string(array)
}
