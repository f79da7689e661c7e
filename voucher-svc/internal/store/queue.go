package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/drand"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

// withQueue runs work under a voucher's row lock, stores what it has changed, and returns the voucher
// as that leaves it.
func withQueue(
	ctx context.Context, pool *mysqldb.Pool, id int64, work func(tx mysqldb.Session, q *waitlist.Queue) error,
) (v voucher.Voucher, err error) {
	err = mysqldb.Transact(ctx, pool, func(tx mysqldb.Session) error {
		before, err := lockVoucher(ctx, tx, id)
		if err != nil {
			return err
		}
		q := &waitlist.Queue{Voucher: before, Tickets: map[string]waitlist.Ticket{}}
		q.Detach()
		if err := work(tx, q); err != nil {
			return err
		}
		v = q.Voucher
		if err := saveQueue(ctx, tx, before, v); err != nil {
			return err
		}
		return saveTickets(ctx, tx, id, q.Changed())
	})
	return v, err
}

func saveQueue(ctx context.Context, tx mysqldb.Session, before, v voucher.Voucher) error {
	if err := saveCounts(ctx, tx, before.Sale, v.Sale); err != nil || v.DrawTime.Equal(before.DrawTime) {
		return err
	}
	if _, err := mysqldb.Exec(ctx, tx, "UPDATE vouchers SET draw_time = ? WHERE id = ?", v.DrawTime, v.ID); err != nil {
		return err
	}
	_, err := mysqldb.Exec(ctx, tx, "UPDATE descriptions SET draw_value = ?, beacon_signature = ? WHERE voucher_id = ?",
		v.PublicValue, v.BeaconSignature, v.ID)
	return err
}

// ChangeQueue lets users join and leave, as if they came one at a time.
func (s *Store) ChangeQueue(
	ctx context.Context, id int64, changes []waitlist.Change,
) (v voucher.Voucher, answers []waitlist.Answer, err error) {
	userIDs := xslices.Map(changes, func(c waitlist.Change) string { return c.UserID })
	v, err = withQueue(ctx, s.saleWaits, id, func(tx mysqldb.Session, q *waitlist.Queue) (err error) {
		if q.Tickets, err = latestTickets(ctx, tx, id, userIDs); err != nil {
			return err
		}
		if q.Holdings, err = holdings(ctx, tx, q.Sale, userIDs); err != nil {
			return err
		}
		if q.HasBars {
			q.Barred, err = barred(ctx, tx, map[int64][]string{id: userIDs})
		}
		answers = xslices.Map(changes, q.Apply)
		return err
	})
	return v, answers, err
}

// AnswerWithoutLock answers changes that would change nothing, as at a voucher that has no queue.
// If one would, it answers none.
func (s *Store) AnswerWithoutLock(
	ctx context.Context, id int64, changes []waitlist.Change,
) (voucher.Voucher, []waitlist.Answer, error) {
	q, err := s.readQueue(ctx, id, xslices.Map(changes, func(c waitlist.Change) string { return c.UserID }))
	if err != nil {
		return voucher.Voucher{}, nil, err
	}
	answers := xslices.Map(changes, q.Apply)
	if len(q.Changed()) > 0 {
		answers = nil
	}
	return q.Voucher, answers, nil
}

// FindInQueue returns the users' latest tickets.
func (s *Store) FindInQueue(
	ctx context.Context, id int64, userIDs []string,
) (voucher.Voucher, []waitlist.Answer, error) {
	q, err := s.readQueue(ctx, id, userIDs)
	return q.Voucher, xslices.Map(userIDs, q.Find), err
}

// readQueue reads the voucher last, so that its counts include every ticket that is found.
func (s *Store) readQueue(ctx context.Context, id int64, userIDs []string) (q waitlist.Queue, err error) {
	q.Tickets, err = latestTickets(ctx, s.pools.Reads, id, userIDs)
	if err == nil {
		q.Voucher, err = readVoucher(ctx, s.pools.Reads, id)
	}
	return q, err
}

// StandingOf tells where a ticket stands. Only an entrant's ticket needs the order of the draw.
func (s *Store) StandingOf(ctx context.Context, v voucher.Voucher, t waitlist.Ticket) (waitlist.Standing, error) {
	place, err := s.rankings.PositionOf(ctx, v, t.VariantID, t.Number)
	return waitlist.StandingOf(t, v, place), err
}

// QueuePlace is a place in one variant's queue.
type QueuePlace struct {
	VariantID variant.ID
	Place     int64
}

// QueueFilter selects tickets. A zero field selects all.
type QueueFilter struct {
	VariantID   variant.ID
	WaitingOnly bool
}

// ListQueue returns the tickets at the next places, variant by variant, and where to go on, or nil at the end.
func (s *Store) ListQueue(
	ctx context.Context, id int64, filter QueueFilter, after QueuePlace, places int64,
) (listed []waitlist.Standing, next *QueuePlace, err error) {
	v, err := readVoucher(ctx, s.pools.Reads, id)
	if err != nil {
		return nil, nil, err
	}
	if filter.VariantID != 0 && v.Of(filter.VariantID) == nil {
		return nil, nil, variant.Missing(filter.VariantID)
	}
	countsOf := maps.Collect(v.EachVariant)
	for _, variantID := range slices.Sorted(maps.Keys(countsOf)) {
		c := countsOf[variantID]
		if variantID > after.VariantID {
			after = QueuePlace{variantID, 0}
		}
		if variantID < after.VariantID || cmp.Or(filter.VariantID, variantID) != variantID {
			continue
		}
		if filter.WaitingOnly {
			after.Place = max(after.Place, c.ServedPosition)
		}
		some := max(min(places, c.LastTicket-after.Place), 0)
		if some > 0 {
			standings, err := s.standingsAfter(ctx, v, after, some, filter.WaitingOnly)
			if err != nil {
				return nil, nil, err
			}
			listed = append(listed, standings...)
		}
		if places, after.Place = places-some, after.Place+some; after.Place < c.LastTicket {
			return listed, &after, nil
		}
	}
	return listed, nil, nil
}

func (s *Store) standingsAfter(
	ctx context.Context, v voucher.Voucher, after QueuePlace, places int64, waitingOnly bool,
) ([]waitlist.Standing, error) {
	ranking, err := s.rankings.After(ctx, v, after.VariantID, after.Place)
	if err != nil {
		return nil, err
	}
	tickets, err := ticketsAfter(ctx, s.pools.Scans, v, after.VariantID, ranking, after.Place, places)
	tickets = slices.DeleteFunc(tickets, func(t waitlist.Ticket) bool { return waitingOnly && t.State != waitlist.Waiting })
	return xslices.Map(tickets, func(t waitlist.Ticket) waitlist.Standing {
		return waitlist.StandingOf(t, v, ranking.PositionOf(t.Number))
	}), err
}

// HoldDraw holds a draw under the row lock, so that no entrant is on the way when its seed is shown.
func (s *Store) HoldDraw(
	ctx context.Context, id int64, p waitlist.Publication, expectedEntrants *int64,
) (voucher.Voucher, error) {
	return withQueue(ctx, s.saleWaits, id, func(_ mysqldb.Session, q *waitlist.Queue) error {
		if q.AwaitsDraw() {
			if err := check.Expected("the number of entrants", expectedEntrants, q.Entrants); err != nil {
				return err
			}
		}
		return q.Hold(p)
	})
}

// AwaitingBeacon implements beacon.Draws. A sale that has ended waits for nothing.
func (s *Store) AwaitingBeacon(ctx context.Context) ([]voucher.Sale, error) {
	sales, err := mysqldb.Query(ctx, s.pools.Background, saleFields,
		"SELECT "+saleColumns+statementTime+` FROM vouchers FORCE INDEX (by_beacon)
		WHERE beacon_close_time <= NOW(6) AND close_time > NOW(6) ORDER BY beacon_close_time LIMIT ?`, maxDueQueues)
	return slices.DeleteFunc(sales, func(sale voucher.Sale) bool { return sale.Now.Before(drand.RoundFor(sale.BeginTime).Due()) }), err
}
