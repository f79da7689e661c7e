package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// entryColumns are those written at a sale. Reads add the column restored.
const entryColumns = "voucher_id, seq, user_id, purchase_number, order_id, request_id, pay_value, currency, create_time, pay_deadline"

func entryFields(e *voucher.Entry) []any {
	return []any{&e.VoucherID, &e.Sequence, &e.UserID, &e.PurchaseNumber, &e.OrderID, &e.RequestID,
		&e.PayValue, &e.Currency, &e.CreateTime, &e.PayDeadline, &e.Restored}
}

// Entries returns the ledger's entries in (after, through], and MySQL's time if there is one.
func (s *Store) Entries(ctx context.Context, id, after, through int64) (entries []voucher.Entry, now time.Time, err error) {
	entries, err = mysqldb.Query(ctx, s.db, func(e *voucher.Entry) []any { return append(entryFields(e), &now) },
		"SELECT "+entryColumns+", restored, "+statementTime+" FROM ledger WHERE voucher_id = ? AND seq > ? AND seq <= ? ORDER BY seq",
		id, after, through)
	return entries, now, err
}

// Unsettled returns up to limit ledgers that await a Settle, from after the given voucher.
func (s *Store) Unsettled(ctx context.Context, afterID int64, limit int) ([]voucher.Position, error) {
	return mysqldb.Query(ctx, s.db, func(p *voucher.Position) []any { return []any{&p.VoucherID, &p.SettledSequence, &p.LastSequence} },
		`SELECT id, settled_seq, last_seq FROM vouchers FORCE INDEX (by_unsettled) STRAIGHT_JOIN settlements ON voucher_id = id
		WHERE unsettled = TRUE AND id > ? ORDER BY id LIMIT ?`, afterID, limit)
}

// Settle moves each ledger's settled sequence forward, never past its last entry.
// It waits for no voucher's lock: a locked one stays listed as unsettled until a later call.
func (s *Store) Settle(ctx context.Context, positions []voucher.Position) error {
	claimed := make(map[int64]int64, len(positions))
	var ids []int64
	for _, p := range positions {
		claimed[p.VoucherID] = p.SettledSequence
		ids = append(ids, p.VoucherID)
	}
	sales, err := s.Snapshots(ctx, ids)
	if err != nil || len(sales) == 0 {
		return err
	}
	var cases []any
	for _, sale := range sales {
		cases = append(cases, sale.ID, min(claimed[sale.ID], sale.LastSequence))
	}
	settled := "CASE %s" + strings.Repeat(" WHEN ? THEN ?", len(sales)) + " END"
	list := "(" + mysqldb.Repeat("?", len(ids)) + ")"
	args := mysqldb.Args(ids, cases...)
	return mysqldb.Transact(ctx, s.db, func(tx mysqldb.Session) error {
		_, err := mysqldb.Exec(ctx, tx,
			"UPDATE settlements SET settled_seq = GREATEST(settled_seq, "+fmt.Sprintf(settled, "voucher_id")+") WHERE voucher_id IN "+list, args...)
		if err != nil {
			return err
		}
		done, err := mysqldb.Query(ctx, tx, mysqldb.Column[int64],
			"SELECT id FROM vouchers FORCE INDEX (PRIMARY) WHERE last_seq = "+fmt.Sprintf(settled, "id")+" AND id IN "+list+" FOR UPDATE SKIP LOCKED", args...)
		if err != nil || len(done) == 0 {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx,
			"UPDATE vouchers FORCE INDEX (PRIMARY) SET unsettled = FALSE WHERE id IN ("+mysqldb.Repeat("?", len(done))+")", mysqldb.Args(done)...)
		return err
	})
}
