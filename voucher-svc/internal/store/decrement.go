package store

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Decrement decides the purchases of one voucher and records those that won, in one transaction.
func (s *Store) Decrement(ctx context.Context, id int64, purchases []voucher.Purchase) (results []voucher.Result, err error) {
	err = mysqldb.Transact(ctx, s.saleWaits, func(tx mysqldb.Session) error {
		sale, err := lockSale(ctx, tx, id)
		if err == nil {
			results, err = sell(ctx, tx, []voucher.Sale{sale}, purchases)
		}
		return err
	})
	return results, err
}

// DecrementFree is Decrement for any number of vouchers. It waits for no voucher's row, so that none holds up
// the rest: the purchases of one that is locked are Busy.
func (s *Store) DecrementFree(ctx context.Context, purchases []voucher.Purchase) (results []voucher.Result, err error) {
	err = mysqldb.Transact(ctx, s.pools.Sale, func(tx mysqldb.Session) error {
		sales, err := lockFreeSales(ctx, tx, slices.Collect(maps.Keys(usersByVoucher(purchases))))
		if err == nil {
			results, err = sell(ctx, tx, sales, purchases)
		}
		return err
	})
	// A ledger key that a stalled transaction holds, or a damaged ledger, concerns one voucher.
	if mysqldb.IsLockConflict(err) || mysqldb.IsDuplicate(err) {
		return slices.Repeat([]voucher.Result{{Outcome: voucher.Busy}}, len(purchases)), nil
	}
	return results, err
}

// sell needs its sales locked: a key that is looked up without the lock may be taken a moment later.
func sell(
	ctx context.Context, tx mysqldb.Session, sales []voucher.Sale, purchases []voucher.Purchase,
) (_ []voucher.Result, err error) {
	var known voucher.Known
	if slices.ContainsFunc(sales, func(sale voucher.Sale) bool { return sale.HasBars }) {
		if known.Barred, err = barred(ctx, tx, usersByVoucher(purchases)); err != nil {
			return nil, err
		}
	}
	// Nearly always every purchase is new, and then the INSERT's unique key is lookup enough.
	results, entries := voucher.Decide(sales, purchases, known)
	if !slices.ContainsFunc(results, voucher.Result.IsRefusal) {
		if err := take(ctx, tx, entries); !mysqldb.IsDuplicate(err) {
			return results, err
		}
	}
	if known.Entries, err = earlierEntries(ctx, tx, purchases); err != nil {
		return nil, err
	}
	results, entries = voucher.Decide(sales, purchases, known)
	return results, take(ctx, tx, entries)
}

// take appends entries to their ledgers and takes their units from stock.
func take(ctx context.Context, tx mysqldb.Session, entries []voucher.Entry) error {
	if _, err := ledger.Insert(ctx, tx, xslices.Map(entries, entryRow), ""); err != nil {
		return err
	}
	type share struct{ entries, units int32 }
	shareOf := map[int64]share{}
	for _, e := range entries {
		shareOf[e.VoucherID] = share{shareOf[e.VoucherID].entries + 1, shareOf[e.VoucherID].units + e.Quantity}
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

// earlierEntries returns at least the entries that share a key with a purchase.
func earlierEntries(ctx context.Context, tx mysqldb.Session, purchases []voucher.Purchase) ([]voucher.Entry, error) {
	lowest := purchases[0].PurchaseNumber
	for _, p := range purchases {
		lowest = min(lowest, p.PurchaseNumber)
	}
	keys := mysqldb.All(mysqldb.Among("user_id", usersByVoucher(purchases)), mysqldb.Cond("purchase_number >= ?", lowest))
	return mysqldb.Query(ctx, tx, entryFields,
		"SELECT "+entryColumns+" FROM ledger FORCE INDEX (by_purchase) WHERE TRUE"+keys.SQL, keys.Args...)
}

func usersByVoucher(purchases []voucher.Purchase) map[int64][]string {
	usersOf := map[int64][]string{}
	for _, p := range purchases {
		usersOf[p.VoucherID] = append(usersOf[p.VoucherID], p.UserID)
	}
	return usersOf
}
