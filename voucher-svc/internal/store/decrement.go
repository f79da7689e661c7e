package store

import (
	"context"
	"errors"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// maxSharedEntries keeps the INSERT of a shared transaction far below MySQL's packet limit.
const maxSharedEntries = 8000

// maxReadings ends a transaction whose duplicate no reading explains, as in a damaged ledger.
const maxReadings = 10

// voucherBatch is the purchases of one voucher.
type voucherBatch struct {
	voucherID int64
	purchases []voucher.Purchase
}

// Decrement decides purchases and records those that won, in one transaction.
// Where it can, it shares that transaction with other vouchers.
func (s *Store) Decrement(ctx context.Context, id int64, purchases []voucher.Purchase) ([]voucher.Result, error) {
	results, err := s.shared.Do(ctx, voucherBatch{id, purchases})
	if err != nil || results != nil {
		return results, err
	}
	return s.decrementAlone(ctx, id, purchases)
}

// decrementShared serves the batches whose row is free and whose purchases all win,
// and leaves the others without results. It waits for no voucher's row, so none holds up the rest.
func (s *Store) decrementShared(ctx context.Context, batches []voucherBatch) (results [][]voucher.Result, err error) {
	ids := make([]int64, len(batches))
	for i, d := range batches {
		ids[i] = d.voucherID
	}
	err = mysqldb.Transact(ctx, s.pools.Sale, func(tx mysqldb.Session) error {
		results = make([][]voucher.Result, len(batches))
		free, err := lockFreeSales(ctx, tx, ids)
		if err != nil {
			return err
		}
		var entries []voucher.Entry
		for i, d := range batches {
			sale, locked := free[d.voucherID]
			if !locked || sale.HasBars || len(entries)+len(d.purchases) > maxSharedEntries {
				continue
			}
			if decided, won := voucher.Decide(sale, d.purchases, voucher.Known{}); len(won) == len(d.purchases) {
				results[i], entries = decided, append(entries, won...)
				delete(free, d.voucherID) // its stock has changed, so a second batch for it must read the row again
			}
		}
		return take(ctx, tx, entries)
	})
	// A repeat, or a ledger key that a stalled transaction holds, concerns one voucher. Each now goes alone.
	if mysqldb.IsDuplicate(err) || mysqldb.IsLockConflict(err) {
		return make([][]voucher.Result, len(batches)), nil
	}
	return results, err
}

func (s *Store) decrementAlone(
	ctx context.Context, id int64, purchases []voucher.Purchase,
) (results []voucher.Result, err error) {
	err = mysqldb.Transact(ctx, s.saleWaits, func(tx mysqldb.Session) error {
		// The lock comes first: a key that is looked up without it may be taken a moment later.
		sale, err := lockSale(ctx, tx, id)
		if err != nil {
			return err
		}
		var known voucher.Known
		if known.Barred, err = barred(ctx, tx, sale, usersOf(purchases)); err != nil {
			return err
		}
		// Nearly always every purchase is new, and then the INSERT's unique keys are lookup enough.
		var entries []voucher.Entry
		results, entries = voucher.Decide(sale, purchases, known)
		if len(entries) == len(purchases) {
			if err := take(ctx, tx, entries); !mysqldb.IsDuplicate(err) {
				return err
			}
		}
		// Another voucher may take one of these order ids after they are read. The next reading then shows it.
		for range maxReadings {
			if known.Entries, err = earlierEntries(ctx, tx, id, purchases); err != nil {
				return err
			}
			results, entries = voucher.Decide(sale, purchases, known)
			if err = take(ctx, tx, entries); !mysqldb.IsDuplicate(err) {
				return err
			}
		}
		return err
	})
	return results, err
}

// take appends entries to their ledgers and takes their units from stock.
func take(ctx context.Context, tx mysqldb.Session, entries []voucher.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	type share struct{ entries, units int32 }
	shareOf := map[int64]share{}
	rows := make([]mysqldb.Row, len(entries))
	for i, e := range entries {
		shareOf[e.VoucherID] = share{shareOf[e.VoucherID].entries + 1, shareOf[e.VoucherID].units + e.Quantity}
		rows[i] = mysqldb.Row{
			e.VoucherID, e.Sequence, e.UserID, e.PurchaseNumber, e.OrderID, e.RequestID, e.PayValue, e.Currency,
			e.CreateTime, e.PayDeadline, e.TermsVersion, e.PaymentNotNeeded, e.Quantity,
		}
	}
	if _, err := mysqldb.InsertRows(ctx, tx, "ledger ("+entryColumns+")", rows, ""); err != nil {
		return err
	}

	vouchersGiving := map[share][]int64{} // those that give alike have one UPDATE
	for id, given := range shareOf {
		vouchersGiving[given] = append(vouchersGiving[given], id)
	}
	for given, ids := range vouchersGiving {
		changed, err := mysqldb.Exec(ctx, tx, `UPDATE vouchers FORCE INDEX (PRIMARY)
			SET remaining_stock = remaining_stock - ?, last_seq = last_seq + ?, unsettled = TRUE
			WHERE remaining_stock >= ? AND id IN (?)`, given.units, given.entries, given.units, ids)
		if err != nil {
			return err
		}
		if changed != int64(len(ids)) {
			return errors.New("a voucher lacks the units that were granted under its lock")
		}
	}
	return nil
}

// earlierEntries returns at least the entries that share a key or an order id with a purchase.
func earlierEntries(
	ctx context.Context, tx mysqldb.Session, id int64, purchases []voucher.Purchase,
) ([]voucher.Entry, error) {
	lowest := purchases[0].PurchaseNumber
	for _, p := range purchases {
		lowest = min(lowest, p.PurchaseNumber)
	}
	return mysqldb.Query(ctx, tx, entryFields, "SELECT "+entryColumns+`, restored FROM ledger FORCE INDEX (by_purchase)
			WHERE voucher_id = ? AND purchase_number >= ? AND user_id IN (?)
		UNION ALL SELECT `+entryColumns+", restored FROM ledger FORCE INDEX (by_order) WHERE order_id IN (?)",
		id, lowest, usersOf(purchases), xslices.Map(purchases, func(p voucher.Purchase) int64 { return p.OrderID }))
}

func usersOf(purchases []voucher.Purchase) []string {
	return xslices.Map(purchases, func(p voucher.Purchase) string { return p.UserID })
}
