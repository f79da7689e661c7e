package store

import (
	"context"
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
	add(inPayments, o.PaymentRef != "" || len(o.RefusedPayments) > 0)
	add(inCodes, o.RedeemCode != "")
	add(inRedemptions, !o.UseTime.IsZero() || len(o.UndoneRedemptions) > 0)
	add(inRefundRequests, len(o.RefundRequests) > 0)
	add(inRefunds, !o.RefundTime.IsZero())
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
	// orderBy is empty if the order of an order's records does not matter.
	orderBy string
	fields  func(*Record) []any
	apply   func(*order.Order, Record)
}

func (t recordTable[Record]) add(ctx context.Context, session mysqldb.Session, rows []row) error {
	var ids []int64
	byID := map[int64]*order.Order{}
	for i := range rows {
		if r := &rows[i]; r.records&t.bit != 0 {
			ids, byID[r.OrderID] = append(ids, r.OrderID), &r.Order
		}
	}
	if len(ids) == 0 {
		return nil
	}
	type stored struct {
		orderID int64
		version int32
		record  Record
	}
	found, err := mysqldb.Query(ctx, session,
		func(s *stored) []any { return append([]any{&s.orderID, &s.version}, t.fields(&s.record)...) },
		"SELECT order_id, version, "+t.source+" FORCE INDEX (PRIMARY) WHERE order_id IN (?)"+t.orderBy, ids)
	for _, s := range found {
		if o := byID[s.orderID]; s.version <= o.Version {
			t.apply(o, s.record)
		}
	}
	return err
}

type paymentRecord struct {
	order.RefusedPayment
	paid bool
	time time.Time
}

var paymentRecords = recordTable[paymentRecord]{
	bit: inPayments, source: "payment_ref, paid IS TRUE, pay_type, amount, refusal, cause, create_time FROM payments",
	fields: func(p *paymentRecord) []any {
		return []any{&p.Ref, &p.paid, &p.Type, &p.Amount, &p.Reason, &p.Cause, (*optionalTime)(&p.time)}
	},
	apply: func(o *order.Order, p paymentRecord) {
		if p.paid {
			o.PaymentRef, o.PayType, o.PayTime = p.Ref, p.Type, p.time
		} else {
			o.RefusedPayments = append(o.RefusedPayments, p.RefusedPayment)
		}
	},
}

var codeRecords = recordTable[string]{
	bit: inCodes, source: "redeem_code FROM codes", fields: mysqldb.Column[string],
	apply: func(o *order.Order, code string) { o.RedeemCode = code },
}

type redemptionRecord struct {
	requestID     string
	time          time.Time
	undoneVersion int32
}

var redemptionRecords = recordTable[redemptionRecord]{
	bit: inRedemptions, source: "request_id, create_time, undone_version FROM redemptions",
	fields: func(r *redemptionRecord) []any {
		return []any{&r.requestID, (*optionalTime)(&r.time), &r.undoneVersion}
	},
	apply: func(o *order.Order, r redemptionRecord) {
		if r.undoneVersion == 0 || r.undoneVersion > o.Version {
			o.RedeemRequestID, o.UseTime = r.requestID, r.time
		} else {
			o.UndoneRedemptions = append(o.UndoneRedemptions, r.requestID)
		}
	},
}

type requestRecord struct{ id, reason string }

var requestRecords = recordTable[requestRecord]{
	bit: inRefundRequests, source: "request_id, reason FROM refund_requests", orderBy: " ORDER BY order_id, number",
	fields: func(r *requestRecord) []any { return []any{&r.id, &r.reason} },
	apply: func(o *order.Order, r requestRecord) {
		o.RefundRequests, o.RefundReason = append(o.RefundRequests, r.id), r.reason
	},
}

type refundRecord struct {
	origin order.RefundOrigin
	time   time.Time
}

var refundRecords = recordTable[refundRecord]{
	bit: inRefunds, source: "origin, create_time FROM refunds",
	fields: func(r *refundRecord) []any { return []any{&r.origin, &r.time} },
	apply:  func(o *order.Order, r refundRecord) { o.RefundOrigin, o.RefundTime = r.origin, r.time },
}

var replacementRecords = recordTable[int64]{
	bit: inReplacements, source: "replacement_id FROM replacements", fields: mysqldb.Column[int64],
	apply: func(o *order.Order, id int64) { o.ReplacementID = id },
}
