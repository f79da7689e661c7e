package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// storedEvent is an event as it is stored: what its run does not say, and its order's ledger entry cannot.
// It has no user id and no redeem code.
type storedEvent struct {
	Sequence int64       `json:"seq"`
	Version  int32       `json:"version"`
	Actor    order.Actor `json:"actor"`
	// Previous is the changeTime of the run with this order's previous change. So a history needs no index of events.
	Previous time.Time `json:"previous,omitzero"`

	PayType         order.PayType      `json:"pay_type,omitzero"`
	PaymentRef      string             `json:"payment_ref,omitzero"`
	CancelReason    order.CancelReason `json:"cancel_reason,omitzero"`
	RefundRequestID string             `json:"refund_request_id,omitzero"`
	RefundReason    string             `json:"refund_reason,omitzero"`
	RefundOrigin    order.RefundOrigin `json:"refund_origin,omitzero"`
	PayTime         time.Time          `json:"pay_time,omitzero"`
	UseTime         time.Time          `json:"use_time,omitzero"`
	CancelTime      time.Time          `json:"cancel_time,omitzero"`
	RefundTime      time.Time          `json:"refund_time,omitzero"`
	RedeemRequestID string             `json:"redeem_request_id,omitzero"`
	ReplacementID   int64              `json:"replacement_id,omitzero"`
	// These two are left out where they are the entry's deadline and the run's time.
	Deadline   time.Time `json:"deadline,omitzero"`
	UpdateTime time.Time `json:"update_time,omitzero"`

	Refused *order.RefusedPayment `json:"refused,omitzero"`
}

// recordEvents stores the events of one transaction, which holds the locks of their orders.
func recordEvents(ctx context.Context, tx mysqldb.Session, transitions []order.Transition) (err error) {
	var runs []run
	changesOf, unitsOf := map[runKind][]storedEvent{}, map[runKind]int64{}
	for _, t := range transitions {
		event, o := t.Event(), t.After
		kind := runKind{o.VoucherID, event.Type, t.Before.Status, o.Status}
		if changesOf[kind] == nil {
			runs = append(runs, run{runKind: kind, changeTime: o.EventTime})
		}
		unitsOf[kind] += int64(o.Quantity)
		changesOf[kind] = append(changesOf[kind], storedEvent{
			Sequence: o.Sequence, Version: o.Version, Actor: event.Actor, Previous: t.Before.EventTime,
			PayType: o.PayType, PaymentRef: o.PaymentRef, CancelReason: o.CancelReason,
			RefundRequestID: o.LatestRefundRequest(), RefundReason: o.RefundReason,
			PayTime: o.PayTime, UseTime: o.UseTime, CancelTime: o.CancelTime, RefundTime: o.RefundTime,
			RefundOrigin:    o.RefundOrigin,
			RedeemRequestID: o.RedeemRequestID, ReplacementID: o.ReplacementID, Refused: event.Refused,
			Deadline: unless(o.PayDeadline, o.Deadline), UpdateTime: unless(o.EventTime, o.UpdateTime),
		})
	}
	for i := range runs {
		r := &runs[i]
		r.units = unitsOf[r.runKind]
		for _, c := range changesOf[r.runKind] {
			r.size, r.lastSequence = r.size+1, max(r.lastSequence, c.Sequence)
		}
		if r.changes, err = json.Marshal(changesOf[r.runKind]); err != nil {
			return err
		}
	}
	return insertRuns(ctx, tx, runs)
}

func unless(usual, t time.Time) time.Time {
	if t.Equal(usual) {
		return time.Time{}
	}
	return t
}

// loadChanges returns the changes of each run by its id. A PLACED run has none.
func loadChanges(ctx context.Context, session mysqldb.Session, runs []run) (map[int64][]storedEvent, error) {
	var ids []int64
	for _, r := range runs {
		if r.eventType != order.WasPlaced {
			ids = append(ids, r.id)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := mysqldb.Query(ctx, session, func(r *run) []any { return []any{&r.id, &r.changes} },
		"SELECT id, changes FROM event_runs FORCE INDEX (PRIMARY) WHERE id IN (?)", ids)
	changesOf := make(map[int64][]storedEvent, len(rows))
	for _, r := range rows {
		var changes []storedEvent
		if err := json.Unmarshal(r.changes, &changes); err != nil {
			return nil, fmt.Errorf("row %d of event_runs: %w", r.id, err)
		}
		changesOf[r.id] = changes
	}
	return changesOf, err
}

// event puts a change together with its run and its order as that was sold.
func (c storedEvent) event(r run, sold order.Order) order.Event {
	if r.eventType == order.WasPlaced {
		return order.Event{Type: order.WasPlaced, Order: sold}
	}
	o := order.Order{
		Entry: sold.Entry, Price: sold.Price, Status: r.to, Version: c.Version, EventTime: r.changeTime,
		UpdateTime: cmp.Or(c.UpdateTime, r.changeTime),
		Deadline:   cmp.Or(c.Deadline, sold.PayDeadline), RedeemRequestID: c.RedeemRequestID,
		ReplacementID: c.ReplacementID,
		PayType:       c.PayType, PaymentRef: c.PaymentRef, CancelReason: c.CancelReason, RefundReason: c.RefundReason,
		PayTime: c.PayTime, UseTime: c.UseTime, CancelTime: c.CancelTime, RefundTime: c.RefundTime,
		RefundOrigin: c.RefundOrigin,
	}
	if c.RefundRequestID != "" {
		o.RefundRequests = []string{c.RefundRequestID}
	}
	return order.Event{Type: r.eventType, Actor: c.Actor, Order: o, Refused: c.Refused}
}
