package store

import (
	"context"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/metadata"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

var ledger = mysqldb.Shape{
	Table: "ledger",
	Columns: []string{
		"voucher_id", "seq", "order_id", "user_id", "purchase_number", "request_id", "create_us", "deadline_us",
		"quantity", "terms_version", "origin", "origin_id", "returned_units", "metadata", "variant_id",
	},
	Defaults: mysqldb.Row{int32(1), int32(0), origin.Purchase, int64(0), int32(0), metadata.Packed(""), int32(0)},
}

var entryColumns = strings.Join(ledger.Columns, ", ")

func entryRow(e voucher.Entry) mysqldb.Row {
	return mysqldb.Row{
		e.VoucherID, e.Sequence, e.OrderID, e.UserID, e.PurchaseNumber, e.RequestID,
		e.CreateTime.UnixMicro(), e.PayDeadline.UnixMicro(),
		e.Quantity, e.TermsVersion, e.Origin.Kind, e.Origin.ID, e.ReturnedUnits, e.Metadata, e.VariantID,
	}
}

func entryFields(e *voucher.Entry) []any {
	return []any{
		&e.VoucherID, &e.Sequence, &e.OrderID, &e.UserID, &e.PurchaseNumber, &e.RequestID,
		(*mysqldb.Micros)(&e.CreateTime), (*mysqldb.Micros)(&e.PayDeadline),
		&e.Quantity, &e.TermsVersion, &e.Origin.Kind, &e.Origin.ID, &e.ReturnedUnits, &e.Metadata, &e.VariantID,
	}
}

// Entries returns the ledger's entries in (after, through], and MySQL's time if there is one.
func (s *Store) Entries(ctx context.Context, id, after, through int64) ([]voucher.Entry, time.Time, error) {
	return readEntries(ctx, s.pools.Background, id, after, through)
}

func readEntries(
	ctx context.Context, pool *mysqldb.Pool, id, after, through int64,
) (entries []voucher.Entry, now time.Time, err error) {
	entries, err = mysqldb.Query(ctx, pool, func(e *voucher.Entry) []any { return append(entryFields(e), &now) },
		"SELECT "+entryColumns+", "+statementTime+
			" FROM ledger WHERE voucher_id = ? AND seq > ? AND seq <= ? ORDER BY seq",
		id, after, through)
	return entries, now, err
}

// Unsettled returns up to limit ledgers that await a Settle, from after the given voucher.
func (s *Store) Unsettled(ctx context.Context, afterID int64, limit int) ([]voucher.Position, error) {
	return mysqldb.Query(ctx, s.pools.Background,
		func(p *voucher.Position) []any { return []any{&p.VoucherID, &p.SettledSequence, &p.LastSequence} },
		`SELECT id, COALESCE(settled_through, 0), last_seq FROM vouchers FORCE INDEX (by_unsettled)`+withSettlements+`
		WHERE vouchers.unsettled = TRUE AND vouchers.id > ? ORDER BY vouchers.id LIMIT ?`, afterID, limit)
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
	sales, err := readSnapshots(ctx, s.pools.Background, ids)
	if err != nil || len(sales) == 0 {
		return err
	}
	var rows []mysqldb.Row
	settled := map[int64]int64{}
	for _, sale := range sales {
		settled[sale.ID] = min(claimed[sale.ID], sale.LastSequence)
		rows = append(rows, mysqldb.Row{sale.ID, settled[sale.ID]})
	}
	return mysqldb.Transact(ctx, s.pools.Background, func(tx mysqldb.Session) error {
		_, err := mysqldb.InsertRows(ctx, tx, "settlements (voucher_id, settled_through)", rows,
			"settled_through = GREATEST(settled_through, VALUES(settled_through))")
		if err != nil {
			return err
		}
		mark, args := mysqldb.Case("id", settled)
		done, err := mysqldb.Query(ctx, tx, mysqldb.Column[int64],
			"SELECT id FROM vouchers FORCE INDEX (PRIMARY) WHERE last_seq = "+mark+
				" AND id IN (?) FOR UPDATE SKIP LOCKED",
			append(args, ids)...)
		if err != nil || len(done) == 0 {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx,
			"UPDATE vouchers FORCE INDEX (PRIMARY) SET unsettled = FALSE WHERE id IN (?)", done)
		return err
	})
}
