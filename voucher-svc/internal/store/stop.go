package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

// Cancel ends a sale for good, and returns its ledger's last entry.
func (s *Store) Cancel(ctx context.Context, id int64) (lastSequence int64, err error) {
	return s.stop(ctx, id, "cancelled = TRUE")
}

func (s *Store) stop(ctx context.Context, id int64, assignment string, args ...any) (lastSequence int64, err error) {
	err = mysqldb.Transact(ctx, s.saleWaits, func(tx mysqldb.Session) error {
		sale, err := lockSale(ctx, tx, id)
		lastSequence = sale.LastSequence
		if err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "UPDATE vouchers SET "+assignment+" WHERE id = ?", append(args, id)...)
		return err
	})
	return lastSequence, err
}

// Bar keeps users from a voucher for good, ends their places in its queue, and returns the last ledger entry
// that can be theirs.
func (s *Store) Bar(ctx context.Context, id int64, userIDs []string) (lastSequence int64, err error) {
	rows := xslices.Map(userIDs, func(userID string) mysqldb.Row { return mysqldb.Row{id, userID} })
	v, err := withQueue(ctx, s.saleWaits, id, func(tx mysqldb.Session, q *waitlist.Queue) (err error) {
		if q.Tickets, err = latestTickets(ctx, tx, id, userIDs); err != nil {
			return err
		}
		for _, userID := range userIDs {
			q.End(q.Tickets[userID], waitlist.Revoked)
		}
		if _, err := mysqldb.InsertRows(ctx, tx, "bars (voucher_id, user_id)", rows, "user_id = user_id"); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "UPDATE vouchers SET has_bars = TRUE WHERE id = ?", id)
		return err
	})
	return v.LastSequence, err
}

// barred returns those of the users who are barred. Their vouchers must be locked.
func barred(ctx context.Context, tx mysqldb.Session, usersOf map[int64][]string) (map[voucher.Buyer]bool, error) {
	theirs := mysqldb.Among("user_id", usersOf)
	found, err := mysqldb.Query(ctx, tx, func(b *voucher.Buyer) []any { return []any{&b.VoucherID, &b.UserID} },
		"SELECT voucher_id, user_id FROM bars WHERE TRUE"+theirs.SQL, theirs.Args...)
	set := make(map[voucher.Buyer]bool, len(found))
	for _, buyer := range found {
		set[buyer] = true
	}
	return set, err
}
