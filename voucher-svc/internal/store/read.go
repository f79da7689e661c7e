package store

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Find returns those of the vouchers that exist, by id.
func (s *Store) Find(ctx context.Context, ids []int64) (map[int64]voucher.Voucher, error) {
	return findVouchers(ctx, s.pools.Reads, ids)
}

func findVouchers(ctx context.Context, pool *mysqldb.Pool, ids []int64) (map[int64]voucher.Voucher, error) {
	vouchers, err := mysqldb.Query(ctx, pool, voucherFields,
		"SELECT "+voucherColumns+statementTime+fromVouchers+" WHERE vouchers.id IN (?)", ids)
	if err == nil {
		err = addVariants(ctx, pool, vouchers, saleOf)
	}
	found := make(map[int64]voucher.Voucher, len(vouchers))
	for _, v := range vouchers {
		found[v.ID] = v
	}
	return found, err
}

func readVoucher(ctx context.Context, session mysqldb.Session, id int64) (voucher.Voucher, error) {
	return selectOne(ctx, session, voucherFields, saleOf, voucherColumns+statementTime+fromVouchers+" WHERE vouchers.id = ?", id)
}

func lockVoucher(ctx context.Context, tx mysqldb.Session, id int64) (voucher.Voucher, error) {
	return selectOne(ctx, tx, voucherFields, saleOf, voucherColumns+lockTime+fromVouchers+" WHERE vouchers.id = ? FOR UPDATE", id)
}

func lockSale(ctx context.Context, tx mysqldb.Session, id int64) (voucher.Sale, error) {
	return selectOne(ctx, tx, saleFields, itself, saleColumns+lockTime+" FROM vouchers WHERE id = ? FOR UPDATE", id)
}

// selectOne reads a voucher, or a part of it, with its variants.
func selectOne[Item any](
	ctx context.Context, session mysqldb.Session, fields func(*Item) []any, saleOf func(*Item) *voucher.Sale, query string, id int64,
) (item Item, err error) {
	items, err := mysqldb.Query(ctx, session, fields, "SELECT "+query, id)
	if err != nil || len(items) == 0 {
		return item, cmp.Or(err, voucher.NotFound(id))
	}
	err = addVariants(ctx, session, items, saleOf)
	return items[0], err
}

// lockFreeSales locks those of the sales that nobody else has locked.
func lockFreeSales(ctx context.Context, tx mysqldb.Session, ids []int64) ([]voucher.Sale, error) {
	sales, err := mysqldb.Query(ctx, tx, saleFields, "SELECT "+saleColumns+lockTime+
		" FROM vouchers FORCE INDEX (PRIMARY) WHERE id IN (?) FOR UPDATE SKIP LOCKED", ids)
	if err != nil {
		return nil, err
	}
	return sales, addVariants(ctx, tx, sales, itself)
}
