package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// maxSearch is how long Read looks for a page, unless its deadline is nearer.
const maxSearch = 5 * time.Second

// Read returns up to limit events after a cursor.
// It returns fewer if it has caught up, or if a filter has taken most of its time.
func (f *Feed) Read(ctx context.Context, after feed.Cursor, filter feed.Filter, limit int) (feed.Page, error) {
	return f.readFrom(ctx, f.pools.Scans, after, filter, limit)
}

func (f *Feed) readFrom(
	ctx context.Context, pool *mysqldb.Pool, after feed.Cursor, filter feed.Filter, limit int,
) (page feed.Page, err error) {
	patience := maxSearch
	if deadline, set := ctx.Deadline(); set {
		patience = min(time.Until(deadline)*3/4, patience)
	}
	if filter.OrderID != 0 {
		pool = f.pools.Reads
	}
	page.Next = after
	for began := time.Now(); ; {
		var part feed.Page
		// At one instant, so that retention cannot remove an event between the check of the cursor and the read.
		err := mysqldb.AtOneInstant(ctx, pool, func(snapshot mysqldb.Session) (err error) {
			part, err = readPart(ctx, snapshot, page.Next, filter, limit-len(page.Events))
			return err
		})
		if err != nil {
			return feed.Page{}, err
		}
		admitted := slices.DeleteFunc(part.Events, func(e feed.Event) bool {
			return !filter.Admits(e.Order.VoucherID, e.Type, e.Time())
		})
		part.Events = slices.Concat(page.Events, admitted)
		page = part
		if page.CaughtUp || len(page.Events) == limit || time.Since(began) > patience {
			return page, nil
		}
	}
}

func readPart(ctx context.Context, snapshot mysqldb.Session, after feed.Cursor, filter feed.Filter, limit int) (part feed.Page, err error) {
	var o order.Order
	if filter.OrderID != 0 { // its shard's instant comes first, so that a run which has left it is in the feed's
		if o, err = getOrder(ctx, snapshot, filter.OrderID); err != nil {
			return part, err
		}
		if filter.ShopID != 0 {
			if owned, err := ownedAmong(ctx, snapshot, filter.ShopID, o.VoucherID); len(owned) == 0 {
				return part, cmp.Or(err, order.NotFound(o.OrderID))
			}
		}
	}
	s, err := readFeedState(ctx, snapshot, "")
	if err != nil {
		return part, err
	}
	from, err := s.locate(after)
	if err != nil {
		return part, err
	}
	part.Next.FeedID, part.CompleteTime = s.id, s.completeTime
	if filter.OrderID != 0 {
		part.Events, part.Next.Number, err = readOrderEvents(ctx, snapshot, o, from, s.lastNumber, limit)
	} else {
		part.Events, part.Next.Number, err = readRuns(ctx, snapshot, from, s.lastNumber, filter, limit)
	}
	part.CaughtUp = part.Next.Number == s.lastNumber
	return part, err
}

// readRuns goes through one statement's worth of runs, and returns the number that it got to.
func readRuns(
	ctx context.Context, snapshot mysqldb.Session, after, last int64, filter feed.Filter, limit int,
) (_ []feed.Event, through int64, err error) {
	if after == last {
		return nil, last, nil
	}
	runs, err := runsAfter(ctx, snapshot, after, maxRuns)
	if err != nil || len(runs) == 0 {
		return nil, last, err
	}
	var owned []int64
	if filter.ShopID != 0 {
		vouchers := xslices.Map(runs, func(r run) int64 { return r.voucherID })
		if owned, err = ownedAmong(ctx, snapshot, filter.ShopID, vouchers...); err != nil {
			return nil, 0, err
		}
	}
	var wanted []run
	room := int64(limit)
	for through = after; len(runs) > 0 && room > 0; runs = runs[1:] {
		r, events := runs[0], runs[0].number-through
		if filter.Admits(r.voucherID, r.eventType, r.changeTime) && (filter.ShopID == 0 || slices.Contains(owned, r.voucherID)) {
			events = min(events, room)
			wanted, room = append(wanted, r), room-events
		}
		through += events
	}
	events, err := expand(ctx, snapshot, wanted, after, through)
	return events, through, err
}

// expand returns those events of the runs whose numbers lie in (after, through].
func expand(ctx context.Context, snapshot mysqldb.Session, runs []run, after, through int64) ([]feed.Event, error) {
	changesOf, err := loadChanges(ctx, snapshot, runs)
	if err != nil {
		return nil, err
	}
	type part struct {
		run    *run
		number int64
		stored storedEvent
	}
	var parts []part
	sequencesOf := map[int64][]int64{}
	for i, r := range runs {
		for number := max(r.after(), after) + 1; number <= min(r.number, through); number++ {
			c := storedEvent{Sequence: r.lastSequence - (r.number - number)}
			if r.eventType != order.WasPlaced {
				c = changesOf[r.id][number-r.after()-1]
			}
			parts = append(parts, part{&runs[i], number, c})
			sequencesOf[r.voucherID] = append(sequencesOf[r.voucherID], c.Sequence)
		}
	}
	sold, err := readAsSold(ctx, snapshot, sequencesOf)
	events := make([]feed.Event, 0, len(parts))
	for _, p := range parts {
		if o, stored := sold[p.run.voucherID][p.stored.Sequence]; stored { // a missing order is the audit's to report
			events = append(events, feed.Event{Event: p.stored.event(*p.run, o), Number: p.number})
		}
	}
	return events, err
}
