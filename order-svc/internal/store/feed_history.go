package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// readOrderEvents is readRuns for one order.
// It follows the order's changes back from the latest, so its cost is theirs alone.
func readOrderEvents(
	ctx context.Context, snapshot mysqldb.Session, o order.Order, after, last int64, limit int,
) (events []feed.Event, through int64, err error) {
	if after == last {
		return nil, last, nil
	}
	sold := order.New(o.Entry, o.Price)
	for at, version := o.EventTime, o.Version; !at.IsZero(); version-- {
		var event feed.Event
		if event, at, err = findChange(ctx, snapshot, sold, version, at); err != nil {
			return nil, 0, err
		}
		events = append(events, event)
	}
	placed, err := selectRuns(ctx, snapshot, "by_order",
		"voucher_id = ? AND change_time IS NULL AND last_seq >= ? ORDER BY last_seq LIMIT 1", o.VoucherID, o.Sequence)
	for _, r := range placed {
		if later := r.lastSequence - o.Sequence; later < r.size {
			events = append(events, feed.Event{Event: storedEvent{}.event(r, sold), Number: r.number - later})
		}
	}
	events = slices.DeleteFunc(events, func(e feed.Event) bool { return e.Number <= after })
	slices.Reverse(events)
	if len(events) > limit {
		return events[:limit], events[limit-1].Number, err
	}
	return events, last, err
}

// findChange also returns the time of the change before.
// The event has no number if it is unpublished, or no longer kept.
func findChange(
	ctx context.Context, snapshot mysqldb.Session, sold order.Order, version int32, at time.Time,
) (event feed.Event, previous time.Time, err error) {
	const itsRuns = "voucher_id = ? AND change_time = ? AND last_seq >= ?"
	isIt := func(c storedEvent) bool { return c.Sequence == sold.Sequence && c.Version == version }
	published, err := selectRuns(ctx, snapshot, "by_order", itsRuns, sold.VoucherID, at, sold.Sequence)
	if err != nil {
		return event, previous, err
	}
	changesOf, err := loadChanges(ctx, snapshot, published)
	if err != nil {
		return event, previous, err
	}
	for _, r := range published {
		if i := slices.IndexFunc(changesOf[r.id], isIt); i >= 0 {
			c := changesOf[r.id][i]
			return feed.Event{Event: c.event(r, sold), Number: r.after() + int64(i) + 1}, c.Previous, nil
		}
	}
	waiting, err := selectWaiting(ctx, snapshot, "by_order", itsRuns, sold.VoucherID, at, sold.Sequence)
	if err := cmp.Or(err, addWaitingChanges(ctx, snapshot, waiting)); err != nil {
		return event, previous, err
	}
	for _, r := range waiting {
		changes, err := r.decodeChanges()
		if err != nil {
			return event, previous, err
		}
		if i := slices.IndexFunc(changes, isIt); i >= 0 {
			return event, changes[i].Previous, nil
		}
	}
	return event, previous, nil
}
