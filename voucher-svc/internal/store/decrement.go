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
func (s *Store) Decrement(ctx context.Context, id int64, purchases []voucher.Purchase) ([]voucher.Result, error) {
	return sell(ctx, s.saleWaits, purchases, func(tx mysqldb.Session) ([]voucher.Sale, error) {
		sale, err := lockSale(ctx, tx, id)
		return []voucher.Sale{sale}, err
	})
}

// DecrementFree is Decrement for any number of vouchers. It waits for no voucher's row, so that none holds up
// the rest: the purchases of one that is locked are Busy.
func (s *Store) DecrementFree(ctx context.Context, purchases []voucher.Purchase) ([]voucher.Result, error) {
	results, err := sell(ctx, s.pools.Sale, purchases, func(tx mysqldb.Session) ([]voucher.Sale, error) {
		return lockFreeSales(ctx, tx, slices.Collect(maps.Keys(usersByVoucher(purchases))))
	})
	// A ledger key that a stalled transaction holds, or a damaged ledger, concerns one voucher.
	if mysqldb.IsLockConflict(err) || mysqldb.IsDuplicate(err) {
		return slices.Repeat([]voucher.Result{{Outcome: voucher.Busy}}, len(purchases)), nil
	}
	return results, err
}

// sell first takes every purchase for new, as nearly all are: the ledger's unique key is then lookup enough.
// If one is not, it begins again, since on shards a duplicate may have ended the transaction.
func sell(
	ctx context.Context, pool *mysqldb.Pool, purchases []voucher.Purchase, lock func(tx mysqldb.Session) ([]voucher.Sale, error),
) (results []voucher.Result, err error) {
	attempt := func(allNew bool) error {
		return mysqldb.Transact(ctx, pool, func(tx mysqldb.Session) error {
			sales, err := lock(tx)
			if err != nil {
				return err
			}
			var entries []voucher.Entry
			if results, entries, err = decide(ctx, tx, sales, purchases, allNew); err != nil {
				return err
			}
			return take(ctx, tx, entries)
		})
	}
	if err = attempt(true); mysqldb.IsDuplicate(err) {
		err = attempt(false)
	}
	return results, err
}

// decide needs its sales locked: a key that is looked up without the lock may be taken a moment later.
// It refuses nobody before it has looked for their entry.
func decide(
	ctx context.Context, tx mysqldb.Session, sales []voucher.Sale, purchases []voucher.Purchase, allNew bool,
) (results []voucher.Result, entries []voucher.Entry, err error) {
	var known voucher.Known
	if slices.ContainsFunc(sales, func(sale voucher.Sale) bool { return sale.HasBars }) {
		if known.Barred, err = barred(ctx, tx, usersByVoucher(purchases)); err != nil {
			return nil, nil, err
		}
	}
	if allNew {
		if results, entries = voucher.Decide(sales, purchases, known); !slices.ContainsFunc(results, voucher.Result.IsRefusal) {
			return results, entries, nil
		}
	}
	known.Entries, err = earlierEntries(ctx, tx, purchases)
	results, entries = voucher.Decide(sales, purchases, known)
	return results, entries, err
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
	return takeFromVariants(ctx, tx, entries)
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
