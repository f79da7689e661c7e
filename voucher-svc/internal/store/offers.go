package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

const (
	maxDueQueues = 64
	// placesAhead is how many tickets one transaction passes over that no longer wait.
	placesAhead = 1000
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
	const offers = "SELECT id, LEAST(waiting, remaining_stock) "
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
	if err != nil || !waitlist.Offers(seen.Sale) {
		return nil, false, err
	}
	ranking, err := s.rankings.ForOffers(ctx, seen) // before the lock, since it can take seconds
	if err != nil {
		return nil, false, err
	}
	v, err := withQueue(ctx, s.backgroundWaits, id, func(tx mysqldb.Session, q *waitlist.Queue) error {
		entries = nil
		if !waitlist.Offers(q.Sale) || q.DrawFacts() != seen.DrawFacts() {
			return nil
		}
		head, err := ticketsAfter(ctx, tx, q.Voucher, ranking, q.ServedPosition, int64(len(orderIDs))+placesAhead)
		if err != nil {
			return err
		}
		var next []string
		for _, t := range head {
			if t.State == waitlist.Waiting && len(next) < len(orderIDs) {
				next = append(next, t.UserID)
			}
		}
		if q.Holdings, err = holdings(ctx, tx, q.Sale, next); err != nil {
			return err
		}
		entries = q.Offer(head, orderIDs)
		return take(ctx, tx, entries)
	})
	return entries, v.ServedPosition > seen.ServedPosition, err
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
		return q.Hold("")
	})
}
