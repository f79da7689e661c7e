package store

import (
	"context"
	"slices"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/mysqldb"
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

func saveQueue(ctx context.Context, tx mysqldb.Session, before, v voucher.Voucher) (err error) {
	if v != before {
		_, err = mysqldb.Exec(ctx, tx,
			`UPDATE vouchers SET waiting = ?, wanted_units = ?, last_ticket = ?, entrants = ?, served_place = ?,
			draw_time = ? WHERE id = ?`,
			v.Waiting, v.WantedUnits, v.LastTicket, v.Entrants, v.ServedPosition, optionalTime(v.DrawTime), v.ID)
	}
	if err == nil && v.PublicValue != before.PublicValue {
		_, err = mysqldb.Exec(ctx, tx, "UPDATE descriptions SET draw_value = ? WHERE voucher_id = ?", v.PublicValue, v.ID)
	}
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
	place, err := s.rankings.PositionOf(ctx, v, t.Number)
	return waitlist.StandingOf(t, v, place), err
}

// ListQueue returns the tickets at some places, and the last of those places, or 0 if the queue ends there.
func (s *Store) ListQueue(
	ctx context.Context, id, after, places int64, waitingOnly bool,
) (_ []waitlist.Standing, last int64, _ error) {
	v, err := readVoucher(ctx, s.pools.Reads, id)
	if err != nil {
		return nil, 0, err
	}
	if waitingOnly {
		after = max(after, v.ServedPosition)
	}
	ranking, err := s.rankings.After(ctx, v, after)
	if err != nil {
		return nil, 0, err
	}
	tickets, err := ticketsAfter(ctx, s.pools.Scans, v, ranking, after, places)
	tickets = slices.DeleteFunc(tickets, func(t waitlist.Ticket) bool {
		return waitingOnly && t.State != waitlist.Waiting
	})
	if after+places < v.LastTicket {
		last = after + places
	}
	return xslices.Map(tickets, func(t waitlist.Ticket) waitlist.Standing {
		return waitlist.StandingOf(t, v, ranking.PositionOf(t.Number))
	}), last, err
}

// HoldDraw holds a draw under the row lock, so that no entrant is on the way when its seed is shown.
func (s *Store) HoldDraw(
	ctx context.Context, id int64, publicValue string, expectedEntrants *int64,
) (voucher.Voucher, error) {
	return withQueue(ctx, s.saleWaits, id, func(_ mysqldb.Session, q *waitlist.Queue) error {
		if q.AwaitsDraw() {
			if err := check.Expected("the number of entrants", expectedEntrants, q.Entrants); err != nil {
				return err
			}
		}
		return q.Hold(publicValue)
	})
}
