package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
)

// A voucher's shop is fixed by its first sale, and its terms are stored before its first order.

// maxGathered is how many windows of a shop's own orders a list sorts. A larger shop fills a page by a walk through all.
const maxGathered = 20

// vouchersOfShop returns those that have had an order.
func vouchersOfShop(ctx context.Context, session mysqldb.Session, shopID int64) ([]int64, error) {
	return mysqldb.Query(ctx, session, mysqldb.Column[int64],
		"SELECT DISTINCT voucher_id FROM terms FORCE INDEX (by_shop) WHERE shop_id = ?", shopID)
}

// ownedAmong returns those of some vouchers that have had an order, and are the shop's.
func ownedAmong(ctx context.Context, session mysqldb.Session, shopID int64, voucherIDs ...int64) ([]int64, error) {
	return mysqldb.Query(ctx, session, mysqldb.Column[int64],
		"SELECT DISTINCT voucher_id FROM terms FORCE INDEX (by_shop) WHERE shop_id = ? AND voucher_id IN (?)", shopID, voucherIDs)
}

// HasSoldFor reports whether a voucher has had an order, and is the shop's.
func (s *Store) HasSoldFor(ctx context.Context, shopID, voucherID int64) (bool, error) {
	owned, err := ownedAmong(ctx, s.pools.Reads, shopID, voucherID)
	return len(owned) > 0, err
}

// gather sorts the orders of some vouchers, a window at a time. It reports false if they are too many.
func (s *Store) gather(
	ctx context.Context, walk mysqldb.Walk[row], theirs mysqldb.Where, before mysqldb.Place, limit int,
) (page []row, done bool, err error) {
	own := mysqldb.Walk[row]{Range: orders("PRIMARY", theirs), Key: []string{"voucher_id", "seq"}}
	windows, err := own.Windows(ctx, s.pools.Scans, maxGathered)
	for _, walk.Range = range windows {
		rows, err := walk.Sorted(ctx, s.pools.Scans, before, limit)
		if err != nil {
			return nil, false, err
		}
		page = append(page, rows...)
	}
	slices.SortFunc(page, func(a, b row) int {
		return cmp.Or(b.CreateTime.Compare(a.CreateTime), cmp.Compare(b.VoucherID, a.VoucherID), cmp.Compare(b.Sequence, a.Sequence))
	})
	return page[:min(limit, len(page))], windows != nil, err
}
