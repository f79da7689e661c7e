package store

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Decrement decides purchases and records those that won, in one transaction.
func (s *Store) Decrement(ctx context.Context, id int64, purchases []voucher.Purchase) (results []voucher.Result, err error) {
	err = s.queue.Transact(ctx, func(tx mysqldb.Session) error {
		// The lock comes first: a key that is looked up without it may be taken a moment later.
		sale, err := lockSale(ctx, tx, id)
		if err != nil {
			return err
		}
		// Nearly always every purchase is new, and then the INSERT's unique keys are lookup enough.
		var entries []voucher.Entry
		if results, entries = voucher.Decide(sale, purchases, nil); len(entries) == len(purchases) {
			if err := take(ctx, tx, id, entries); !mysqldb.IsDuplicate(err) {
				return err
			}
		}
		earlier, err := earlierEntries(ctx, tx, id, purchases)
		if err != nil {
			return err
		}
		results, entries = voucher.Decide(sale, purchases, earlier)
		return take(ctx, tx, id, entries)
	})
	return results, err
}

// take appends entries to the ledger and takes their units from stock.
func take(ctx context.Context, tx mysqldb.Session, id int64, entries []voucher.Entry) error {
	units := len(entries)
	if units == 0 {
		return nil
	}
	args := make([]any, 0, 10*units)
	for _, e := range entries {
		args = append(args, id, e.Sequence, e.UserID, e.PurchaseNumber, e.OrderID, e.RequestID, e.PayValue, e.Currency, e.CreateTime, e.PayDeadline)
	}
	if _, err := mysqldb.Exec(ctx, tx, "INSERT INTO ledger ("+entryColumns+") VALUES "+mysqldb.Repeat("(?,?,?,?,?,?,?,?,?,?)", units), args...); err != nil {
		return err
	}
	changed, err := mysqldb.Exec(ctx, tx, `UPDATE vouchers
		SET remaining_stock = remaining_stock - ?, last_seq = last_seq + ?, unsettled = TRUE
		WHERE id = ? AND remaining_stock >= ?`, units, units, id, units)
	if err == nil && changed == 0 {
		return fmt.Errorf("voucher %d lacks the %d units that were granted under its lock", id, units)
	}
	return err
}

// earlierEntries returns at least the entries that share a key or an order id with a purchase.
func earlierEntries(ctx context.Context, tx mysqldb.Session, id int64, purchases []voucher.Purchase) ([]voucher.Entry, error) {
	lowest := purchases[0].PurchaseNumber
	for _, p := range purchases {
		lowest = min(lowest, p.PurchaseNumber)
	}
	args := []any{id, lowest}
	for _, p := range purchases {
		args = append(args, p.UserID)
	}
	for _, p := range purchases {
		args = append(args, p.OrderID)
	}
	list := "(" + mysqldb.Repeat("?", len(purchases)) + ")"
	return mysqldb.Query(ctx, tx, entryFields,
		"SELECT "+entryColumns+", restored FROM ledger FORCE INDEX (by_purchase) WHERE voucher_id = ? AND purchase_number >= ? AND user_id IN "+list+
			" UNION ALL SELECT "+entryColumns+", restored FROM ledger FORCE INDEX (by_order) WHERE order_id IN "+list, args...)
}

// Restore puts the units of these orders back on sale, and returns how many were not back already.
func (s *Store) Restore(ctx context.Context, id int64, orderIDs []int64) (restored int64, err error) {
	err = s.queue.Transact(ctx, func(tx mysqldb.Session) error {
		if _, err := lockSale(ctx, tx, id); err != nil {
			return err
		}
		restored, err = mysqldb.Exec(ctx, tx, `UPDATE ledger FORCE INDEX (by_order) SET restored = TRUE
			WHERE voucher_id = ? AND NOT restored AND order_id IN (`+mysqldb.Repeat("?", len(orderIDs))+")", mysqldb.Args(orderIDs, id)...)
		if err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "UPDATE vouchers SET remaining_stock = remaining_stock + ? WHERE id = ?", restored, id)
		return err
	})
	return restored, err
}
