// Package feed has the terms of the feed, which tells of every change of an order, exactly once and in order.
// store.Feed keeps it.
//
// A change records its event, unnumbered, in its own transaction. A job then publishes committed events: it numbers
// them under one row lock, so a reader who follows the numbers misses none. A purchase records nothing. Its event
// is published when its span of the ledger is settled, and the order's later events wait for that.
package feed

import (
	"slices"
	"time"

	"github.com/seckill/seckill/order-svc/internal/order"
)

// Cursor is a place in the feed: just after the event with this number.
type Cursor struct {
	FeedID int64 // 0 in a cursor that has never left order-svc
	Number int64
}

// Oldest is before the oldest event that is kept.
var Oldest = Cursor{Number: -1}

// Filter selects events. A zero field selects all.
type Filter struct {
	OrderID, VoucherID int64
	// ShopID is for the store to apply: Admits cannot tell.
	ShopID int64
	Types  []order.EventType
	End    time.Time
}

// Admits takes the zero time for one that is yet to be read.
func (f Filter) Admits(voucherID int64, eventType order.EventType, at time.Time) bool {
	return (f.VoucherID == 0 || f.VoucherID == voucherID) &&
		(len(f.Types) == 0 || slices.Contains(f.Types, eventType)) &&
		(f.End.IsZero() || at.Before(f.End))
}

// Event is an order's event and its place in the feed.
type Event struct {
	order.Event
	Number int64
}

// Page is the events between two cursors.
type Page struct {
	Events   []Event
	Next     Cursor
	CaughtUp bool
	// Every change since CompleteTime has its event.
	CompleteTime time.Time
}

// Head is the feed's end at one moment.
type Head struct {
	Cursor
	// Now is MySQL's time.
	Now time.Time
	// Lag is the age of the oldest change that is not yet published.
	Lag time.Duration
}
