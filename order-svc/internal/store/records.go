package store

import (
	"context"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// recordSet says in which tables an order has rows, so that no other is asked. Its bits are stored.
type recordSet uint8

const (
	inPayments recordSet = 1 << iota
	inCodes
	inRedemptions
	inRefundRequests
	inRefunds
	inReplacements
)

func recordsOf(o *order.Order) (set recordSet) {
	add := func(table recordSet, has bool) {
		if has {
			set |= table
		}
	}
	add(inPayments, o.PaymentRef != "")
	add(inCodes, o.RedeemCode != "")
	add(inRedemptions, len(o.Redemptions) > 0)
	add(inRefundRequests, len(o.RefundRequests) > 0)
	add(inRefunds, len(o.Refunds) > 0)
	add(inReplacements, o.ReplacementID != 0)
	return set
}

// addRecords gives each order the records that it had at its version.
func addRecords(ctx context.Context, session mysqldb.Session, rows []row) error {
	for _, add := range []func(context.Context, mysqldb.Session, []row) error{
		paymentRecords.add, codeRecords.add, redemptionRecords.add, requestRecords.add, refundRecords.add, replacementRecords.add,
	} {
		if err := add(ctx, session, rows); err != nil {
			return err
		}
	}
	return nil
}

// recordTable is how one table's rows are read into their orders.
type recordTable[Record any] struct {
	bit recordSet
	// source is the columns that fields reads, and the table.
	source string
	// clauses follow the condition on the order. They may be empty.
	clauses string
	fields  func(*Record) []any
	apply   func(o *order.Order, version int32, r Record)
}

func (t recordTable[Record]) add(ctx context.Context, session mysqldb.Session, rows []row) error {
	var orders []*order.Order
	byID := map[int64]*order.Order{}
	for i := range rows {
		if r := &rows[i]; r.records&t.bit != 0 {
			orders, byID[r.OrderID] = append(orders, &r.Order), &r.Order
		}
	}
	if len(orders) == 0 {
		return nil
	}
	type stored struct {
		orderID int64
		version int32
		record  Record
	}
	theirs := ofOrders("order_id", orders)
	found, err := mysqldb.Query(ctx, session,
		func(s *stored) []any { return append([]any{&s.orderID, &s.version}, t.fields(&s.record)...) },
		"SELECT order_id, version AS since, "+t.source+" FORCE INDEX (PRIMARY) WHERE TRUE"+theirs.SQL+t.clauses, theirs.Args...)
	for _, s := range found {
		if o := byID[s.orderID]; s.version <= o.Version {
			t.apply(o, s.version, s.record)
		}
	}
	return err
}

type paymentRecord struct {
	ref                 string
	payType             order.PayType
	discount, surcharge int64
	time                time.Time
}

// An order is read with the payment that paid it alone, however many it has refused.
var paymentRecords = recordTable[paymentRecord]{
	bit: inPayments, source: "payment_ref, pay_type, discount, surcharge, create_time FROM payments",
	clauses: fmt.Sprint(" AND state = ", order.Matched),
	fields:  func(p *paymentRecord) []any { return []any{&p.ref, &p.payType, &p.discount, &p.surcharge, &p.time} },
	apply: func(o *order.Order, _ int32, p paymentRecord) {
		o.PaymentRef, o.PayType, o.Discount, o.Surcharge, o.PayTime = p.ref, p.payType, p.discount, p.surcharge, p.time
	},
}

var codeRecords = recordTable[string]{
	bit: inCodes, source: "redeem_code FROM codes", fields: mysqldb.Column[string],
	apply: func(o *order.Order, _ int32, code string) { o.RedeemCode = code },
}

var redemptionRecords = recordTable[order.Redemption]{
	bit: inRedemptions, source: "request_id, quantity, create_time, undone_version FROM redemptions", clauses: " ORDER BY version",
	fields: func(r *order.Redemption) []any {
		return []any{&r.RequestID, &r.Quantity, (*optionalTime)(&r.Time), &r.UndoneVersion}
	},
	apply: func(o *order.Order, version int32, r order.Redemption) {
		r.Version = version
		if r.UndoneVersion > o.Version {
			r.UndoneVersion = 0
		}
		o.Redemptions = append(o.Redemptions, r)
	},
}

var requestRecords = recordTable[order.RefundRequest]{
	bit: inRefundRequests, source: "request_id, reason, quantity, for_all FROM refund_requests", clauses: " ORDER BY order_id, number",
	fields: func(r *order.RefundRequest) []any { return []any{&r.ID, &r.Reason, &r.Quantity, &r.ForAll} },
	apply: func(o *order.Order, version int32, r order.RefundRequest) {
		r.Version = version
		o.RefundRequests = append(o.RefundRequests, r)
	},
}

var refundRecords = recordTable[order.Refund]{
	bit: inRefunds, source: refundColumns + " FROM refunds", fields: refundFields,
	clauses: fmt.Sprint(" AND origin <> ", order.RefundByPaymentRefused, " ORDER BY order_id, version"),
	apply:   func(o *order.Order, _ int32, r order.Refund) { o.Refunds = append(o.Refunds, r) },
}

var replacementRecords = recordTable[int64]{
	bit: inReplacements, source: "replacement_id FROM replacements", fields: mysqldb.Column[int64],
	apply: func(o *order.Order, _ int32, id int64) { o.ReplacementID = id },
}
