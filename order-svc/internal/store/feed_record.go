package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/statement"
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

	// Balance is left out where it is the plain one.
	Balance *order.Balance `json:"balance,omitzero"`

	Refused *order.RecordedPayment `json:"refused,omitzero"`
	Refund  *storedRefund          `json:"refund,omitzero"`
}

// storedRefund is what the rest of its event does not say of a refund.
type storedRefund struct {
	Amount   int64             `json:"amount"`
	Quantity int32             `json:"quantity,omitzero"`
	State    order.RefundState `json:"state"`
}

// recordEvents stores the events of one transaction, which holds the locks of their orders.
func recordEvents(ctx context.Context, tx mysqldb.Session, transitions []order.Transition) (err error) {
	var runs []run
	places, changesOf := map[runKind]int{}, map[runKind][]storedEvent{}
	for i := range transitions {
		t := &transitions[i]
		event := t.Event()
		kind := runKind{t.After.VoucherID, t.After.VariantID, event.Type, t.Before.Status, t.After.Status}
		if changesOf[kind] == nil {
			places[kind], runs = len(runs), append(runs, run{runKind: kind, changeTime: t.After.EventTime})
		}
		r := &runs[places[kind]]
		r.size, r.units, r.lastSequence = r.size+1, r.units+int64(t.After.Quantity), max(r.lastSequence, t.After.Sequence)
		r.corrections.Add(&t.Before, &t.After)
		r.movement = r.movement.Plus(statement.Of(t))
		changesOf[kind] = append(changesOf[kind], toStored(&event, t.Before.EventTime))
	}
	for i := range runs {
		if runs[i].changes, err = json.Marshal(changesOf[runs[i].runKind]); err != nil {
			return err
		}
	}
	return insertWaiting(ctx, tx, runs)
}

func toStored(event *order.Event, previous time.Time) storedEvent {
	o := &event.Order
	c := storedEvent{
		Sequence: o.Sequence, Version: o.Version, Actor: event.Actor, Previous: previous,
		PayType: o.PayType, PaymentRef: o.PaymentRef, CancelReason: o.CancelReason,
		RefundRequestID: o.RefundRequestID, RefundReason: o.RefundReason, RefundOrigin: o.RefundOrigin,
		PayTime: o.PayTime, UseTime: o.UseTime, CancelTime: o.CancelTime, RefundTime: o.RefundTime,
		RedeemRequestID: o.RedeemRequestID, ReplacementID: o.ReplacementID, Refused: event.Refused,
		Deadline: unless(o.PayDeadline, o.Deadline), UpdateTime: unless(o.EventTime, o.UpdateTime),
	}
	if o.Balance != o.PlainBalance() {
		c.Balance = new(o.Balance)
	}
	if r := event.Refund; r != nil {
		c.Refund = &storedRefund{r.Amount, r.Quantity, r.State}
	}
	return c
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
		if changesOf[r.id], err = r.decodeChanges(); err != nil {
			break
		}
	}
	return changesOf, err
}

func (r run) decodeChanges() (changes []storedEvent, err error) {
	if err := json.Unmarshal(r.changes, &changes); err != nil {
		return nil, fmt.Errorf("run %d of the feed: %w", cmp.Or(r.id, r.waitingID), err)
	}
	return changes, nil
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
		RefundOrigin: c.RefundOrigin, RefundRequestID: c.RefundRequestID,
	}
	o.Balance = *cmp.Or(c.Balance, new(o.PlainBalance()))
	return order.Event{Type: r.eventType, Actor: c.Actor, Order: o, Refused: c.Refused, Refund: c.refund(&o)}
}

// refund returns the event's refund as it was made, or nil.
func (c storedEvent) refund(o *order.Order) *order.Refund {
	if c.Refund == nil {
		return nil
	}
	r := &order.Refund{
		RefundID: order.RefundID{OrderID: o.OrderID, Version: o.Version}, VoucherID: o.VoucherID, CreateTime: o.EventTime,
		Amount: c.Refund.Amount, Quantity: c.Refund.Quantity, State: c.Refund.State,
		PaymentRef: o.PaymentRef, Currency: o.Currency, Origin: o.RefundOrigin,
	}
	if c.Refused != nil {
		r.PaymentRef, r.Currency, r.Origin = c.Refused.Ref, c.Refused.Currency, order.RefundByPaymentRefused
	}
	if r.State == order.RefundSent {
		r.SentTime = r.CreateTime
	}
	return r
}
