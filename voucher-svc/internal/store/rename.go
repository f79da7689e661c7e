package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

// vouchersPerRename bounds one call. No index begins with the user, since every purchase would pay for it.
const vouchersPerRename = 1000

// Trace is a user in one voucher, and what keeps them from being renamed there.
type Trace struct {
	VoucherID                          int64
	HasLimit, HasBar, Waits, InTransit bool
}

// Rename gives a user an alias in the vouchers after one, and returns where to go on, or 0.
// Without an alias, and in the excepted vouchers, it only looks.
func (s *Store) Rename(ctx context.Context, userID, alias string, after int64, except []int64) (traces []Trace, next int64, err error) {
	ids, err := mysqldb.Query(ctx, s.pools.Background, mysqldb.Column[int64],
		"SELECT id FROM vouchers FORCE INDEX (PRIMARY) WHERE id > ? ORDER BY id LIMIT ?", after, vouchersPerRename)
	if len(ids) == 0 {
		return nil, 0, err
	}
	var found []int64
	for _, index := range []string{"ledger FORCE INDEX (by_purchase)", "tickets FORCE INDEX (by_user)", "bars"} {
		some, err := mysqldb.Query(ctx, s.pools.Background, mysqldb.Column[int64],
			"SELECT DISTINCT voucher_id FROM "+index+" WHERE voucher_id IN (?) AND user_id IN (?, ?)", ids, userID, alias)
		if err != nil {
			return nil, 0, err
		}
		found = append(found, some...)
	}
	slices.Sort(found)
	for _, id := range slices.Compact(found) {
		err := mysqldb.Transact(ctx, s.backgroundWaits, func(tx mysqldb.Session) error {
			trace, err := traceUser(ctx, tx, id, userID)
			if traces = append(traces, trace); err != nil || alias == "" || slices.Contains(except, id) || trace != (Trace{VoucherID: id}) {
				return err
			}
			return rename(ctx, tx, id, userID, alias)
		})
		if err != nil {
			return nil, 0, err
		}
	}
	if len(ids) < vouchersPerRename {
		return traces, 0, nil
	}
	return traces, ids[len(ids)-1], nil
}

// traceUser locks the voucher.
func traceUser(ctx context.Context, tx mysqldb.Session, id int64, userID string) (Trace, error) {
	sale, err := lockSale(ctx, tx, id)
	if err != nil {
		return Trace{}, err
	}
	const theirs = " WHERE voucher_id = ? AND user_id = ?"
	lastEntry, entryErr := mysqldb.QueryOne(ctx, tx, nil, mysqldb.Column[int64],
		"SELECT COALESCE(MAX(seq), 0) FROM ledger FORCE INDEX (by_purchase)"+theirs, id, userID)
	settled, settledErr := mysqldb.QueryOne(ctx, tx, nil, mysqldb.Column[int64],
		"SELECT settled_through FROM settlements WHERE voucher_id = ?", id)
	barred, barErr := mysqldb.QueryOne(ctx, tx, nil, mysqldb.Column[bool], "SELECT TRUE FROM bars"+theirs, id, userID)
	tickets, ticketErr := latestTickets(ctx, tx, id, []string{userID})
	open := !sale.Over()
	return Trace{
		VoucherID: id, HasLimit: open && lastEntry > 0, HasBar: open && barred,
		Waits: open && tickets[userID].State == waitlist.Waiting, InTransit: lastEntry > settled,
	}, cmp.Or(entryErr, settledErr, barErr, ticketErr)
}

func rename(ctx context.Context, tx mysqldb.Session, id int64, userID, alias string) error {
	for _, change := range []string{
		"ledger FORCE INDEX (by_purchase) SET metadata = '',",
		"tickets FORCE INDEX (by_user) SET latest = IF(state = 1, latest, NULL),", // so that a later one of theirs finds room
		"bars SET",
	} {
		if _, err := mysqldb.Exec(ctx, tx, "UPDATE "+change+" user_id = ? WHERE voucher_id = ? AND user_id = ?", alias, id,
			userID); err != nil {
			return err
		}
	}
	return nil
}
