package store

import (
	"database/sql/driver"
	"encoding/json"
	"time"

	"github.com/seckill/seckill/order-svc/internal/order"
)

const (
	entryColumns = "voucher_id, seq, id, user_id, purchase_number, request_id, pay_value, currency, create_time, pay_deadline"
	orderColumns = entryColumns + `, status, owes_unit, pay_type, payment_ref, redeem_code, redeem_request_id, cancel_reason,
		refund_requests, refund_reason, pay_time, use_time, cancel_time, refund_time, COALESCE(update_time, create_time)`
)

func orderFields(o *order.Order) []any {
	return []any{
		&o.VoucherID, &o.Sequence, &o.OrderID, &o.UserID, &o.PurchaseNumber, &o.RequestID, &o.PayValue, &o.Currency, &o.CreateTime, &o.PayDeadline,
		&o.Status, &o.OwesUnit, &o.PayType, &o.PaymentRef, &o.RedeemCode, &o.RedeemRequestID, &o.CancelReason,
		(*idList)(&o.RefundRequests), &o.RefundReason,
		(*optionalTime)(&o.PayTime), (*optionalTime)(&o.UseTime), (*optionalTime)(&o.CancelTime), (*optionalTime)(&o.RefundTime), &o.UpdateTime,
	}
}

// orderAndTime reads an order's columns and then a clock, into now.
func orderAndTime(now *time.Time) func(*order.Order) []any {
	return func(o *order.Order) []any { return append(orderFields(o), now) }
}

// optionalTime is NULL when zero.
type optionalTime time.Time

func (t *optionalTime) Scan(column any) error {
	value, _ := column.(time.Time)
	*t = optionalTime(value)
	return nil
}

func (t optionalTime) Value() (driver.Value, error) {
	if time.Time(t).IsZero() {
		return nil, nil
	}
	return time.Time(t), nil
}

// idList is a JSON array, or NULL when empty.
type idList []string

func (l *idList) Scan(column any) error {
	*l = nil
	if array, present := column.([]byte); present {
		return json.Unmarshal(array, l)
	}
	return nil
}

func (l idList) Value() (driver.Value, error) {
	if len(l) == 0 {
		return nil, nil
	}
	return json.Marshal(l)
}
