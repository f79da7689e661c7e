package feed

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
)

// maxSearch is how long Read looks for a page, unless its deadline is nearer.
const maxSearch = 5 * time.Second

// Filter selects events. A zero field selects all.
type Filter struct {
	OrderID, VoucherID int64
	Types              []order.EventType
	End                time.Time
}

// admits takes the zero time for one that is yet to be read.
func (f Filter) admits(voucherID int64, eventType order.EventType, at time.Time) bool {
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

// Read returns up to limit events after a cursor. It returns fewer if it has caught up, or if a filter has taken most of its time.
func (f *Feed) Read(ctx context.Context, after Cursor, filter Filter, limit int) (Page, error) {
	return f.readFrom(ctx, f.pools.Scans, after, filter, limit)
}

func (f *Feed) readFrom(ctx context.Context, pool *mysqldb.Pool, after Cursor, filter Filter, limit int) (page Page, err error) {
	patience := maxSearch
	if deadline, set := ctx.Deadline(); set {
		patience = min(time.Until(deadline)*3/4, patience)
	}
	read := readRuns
	if filter.OrderID != 0 {
		read, pool = readHistory, f.pools.Reads
	}
	page.Next = after
	for began := time.Now(); ; {
		var part Page
		// At one instant, so that retention cannot remove an event between the check of the cursor and the read.
		err := mysqldb.AtOneInstant(ctx, pool, func(snapshot mysqldb.Session) error {
			s, err := readState(ctx, snapshot, "")
			if err != nil {
				return err
			}
			from, err := s.locate(page.Next)
			if err != nil {
				return err
			}
			events, through, err := read(ctx, snapshot, from, s.lastNumber, filter, limit-len(page.Events))
			part = Page{events, Cursor{s.id, through}, through == s.lastNumber, s.completeTime}
			return err
		})
		if err != nil {
			return Page{}, err
		}
		admitted := slices.DeleteFunc(part.Events, func(e Event) bool { return !filter.admits(e.Order.VoucherID, e.Type, e.Time()) })
		part.Events = slices.Concat(page.Events, admitted)
		if page = part; page.CaughtUp || len(page.Events) == limit || time.Since(began) > patience {
			return page, nil
		}
	}
}

// readRuns goes through one statement's worth of runs, and returns the number that it got to.
func readRuns(ctx context.Context, snapshot mysqldb.Session, after, last int64, filter Filter, limit int) (_ []Event, through int64, err error) {
	if after == last {
		return nil, last, nil
	}
	runs, err := runsAfter(ctx, snapshot, after, maxRuns)
	if err != nil || len(runs) == 0 {
		return nil, last, err
	}
	var wanted []run
	room := int64(limit)
	for through = after; len(runs) > 0 && room > 0; runs = runs[1:] {
		r, events := runs[0], runs[0].number-through
		if filter.admits(r.voucherID, r.eventType, r.changeTime) {
			events = min(events, room)
			wanted, room = append(wanted, r), room-events
		}
		through += events
	}
	events, err := expand(ctx, snapshot, wanted, after, through)
	return events, through, err
}

// expand returns those events of the runs whose numbers lie in (after, through].
func expand(ctx context.Context, snapshot mysqldb.Session, runs []run, after, through int64) ([]Event, error) {
	changesOf, err := loadChanges(ctx, snapshot, runs)
	if err != nil {
		return nil, err
	}
	type part struct {
		run    *run
		number int64
		change change
	}
	var parts []part
	sequencesOf := map[int64][]int64{}
	for i, r := range runs {
		for number := max(r.after(), after) + 1; number <= min(r.number, through); number++ {
			c := change{Sequence: r.lastSequence - (r.number - number)}
			if r.eventType != order.WasPlaced {
				c = changesOf[r.id][number-r.after()-1]
			}
			parts, sequencesOf[r.voucherID] = append(parts, part{&runs[i], number, c}), append(sequencesOf[r.voucherID], c.Sequence)
		}
	}
	entries, err := store.Entries(ctx, snapshot, sequencesOf)
	events := make([]Event, 0, len(parts))
	for _, p := range parts {
		if entry, stored := entries[p.run.voucherID][p.change.Sequence]; stored { // a missing order is the audit's to report
			events = append(events, Event{p.change.event(*p.run, entry), p.number})
		}
	}
	return events, err
}
