package store

import (
	"context"

	"github.com/seckill/seckill/internal/draw"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

const (
	maxDueQueues = 64
	// placesAhead is how many tickets one transaction passes over that no longer wait.
	placesAhead = 1000
	// variantsAtOnce bounds the time for which one transaction holds its voucher.
	variantsAtOnce = 10
)

// Due is a queue that MakeOffers would move.
type Due struct {
	VoucherID int64
	Offers    int32 // at most
}

// dueQueues has waitlist.Offers and HoldsByItself as its two parts.
// Each has an index, so that a queue with nothing to do is not read.
var dueQueues = [...]string{
	"FROM vouchers FORCE INDEX (by_offers) WHERE has_offers = TRUE AND close_time > NOW(6) AND begin_time <= NOW(6)",
	"FROM vouchers FORCE INDEX (by_draw_due) WHERE draw_due_time <= NOW(6)",
}

// DueQueues picks at random, so that none keeps another waiting.
func (s *Store) DueQueues(ctx context.Context) ([]Due, error) {
	const offers = "SELECT id, LEAST(waiting, wanted_units, remaining_stock) "
	return mysqldb.Query(ctx, s.pools.Background, func(d *Due) []any { return []any{&d.VoucherID, &d.Offers} },
		offers+dueQueues[0]+" UNION ALL "+offers+dueQueues[1]+" ORDER BY RAND() LIMIT ?", maxDueQueues)
}

// MakeOffers takes the head of a queue and writes its ledger entries, in one transaction.
func (s *Store) MakeOffers(
	ctx context.Context, id int64, orderIDs []int64,
) (entries []voucher.Entry, advanced bool, err error) {
	endTurn, err := s.takeJobsTurn(ctx, id)
	if err != nil {
		return nil, false, err
	}
	defer endTurn()
	seen, err := s.heldIfDue(ctx, id)
	if err != nil {
		return nil, false, err
	}
	turns, err := s.planOffers(ctx, seen, orderIDs) // before the lock, since a ranking can take seconds
	if err != nil || len(turns) == 0 {
		return nil, false, err
	}
	v, err := withQueue(ctx, s.backgroundWaits, id, func(tx mysqldb.Session, q *waitlist.Queue) error {
		entries = nil
		for _, t := range turns {
			made, err := t.offer(ctx, tx, q)
			if err != nil {
				return err
			}
			entries = append(entries, made...)
		}
		return take(ctx, tx, entries)
	})
	return entries, v.ServedPosition > seen.ServedPosition, err
}

// turn is one variant's part of a round of offers.
type turn struct {
	facts    draw.Facts
	ranking  waitlist.Ranking
	orderIDs []int64
}

func (s *Store) planOffers(ctx context.Context, v voucher.Voucher, orderIDs []int64) (turns []turn, _ error) {
	for id, c := range v.EachVariant {
		if !waitlist.Offers(v.Sale, *c) || len(orderIDs) == 0 || len(turns) == variantsAtOnce {
			continue
		}
		ranking, err := s.rankings.ForOffers(ctx, v, id)
		if err != nil {
			return nil, err
		}
		n := min(int64(len(orderIDs)), c.Waiting, c.RemainingStock)
		turns, orderIDs = append(turns, turn{v.DrawFacts(id), ranking, orderIDs[:n]}), orderIDs[n:]
	}
	return turns, nil
}

func (t turn) offer(ctx context.Context, tx mysqldb.Session, q *waitlist.Queue) (_ []voucher.Entry, err error) {
	id := t.facts.VariantID
	c := q.Of(id)
	if !waitlist.Offers(q.Sale, *c) || q.DrawFacts(id) != t.facts {
		return nil, nil
	}
	head, err := ticketsAfter(ctx, tx, q.Voucher, id, t.ranking, c.ServedPosition, int64(len(t.orderIDs))+placesAhead)
	if err != nil {
		return nil, err
	}
	var next []string
	for _, ticket := range head {
		if ticket.State == waitlist.Waiting && len(next) < len(t.orderIDs) {
			next = append(next, ticket.UserID)
		}
	}
	if q.Holdings, err = holdings(ctx, tx, q.Sale, next); err != nil {
		return nil, err
	}
	return q.Offer(id, head, t.orderIDs), nil
}

func (s *Store) heldIfDue(ctx context.Context, id int64) (voucher.Voucher, error) {
	v, err := readVoucher(ctx, s.pools.Background, id)
	if err != nil || !waitlist.HoldsByItself(v) {
		return v, err
	}
	return withQueue(ctx, s.backgroundWaits, id, func(_ mysqldb.Session, q *waitlist.Queue) error {
		if !waitlist.HoldsByItself(q.Voucher) {
			return nil
		}
		return q.Hold(waitlist.Publication{})
	})
}
