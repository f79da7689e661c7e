package store

import (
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
	found := make(map[int64]voucher.Voucher, len(vouchers))
	for _, v := range vouchers {
		found[v.ID] = v
	}
	return found, err
}

func readVoucher(ctx context.Context, session mysqldb.Session, id int64) (voucher.Voucher, error) {
	return mysqldb.QueryOne(ctx, session, voucher.NotFound(id), voucherFields,
		"SELECT "+voucherColumns+statementTime+fromVouchers+" WHERE vouchers.id = ?", id)
}

func lockVoucher(ctx context.Context, tx mysqldb.Session, id int64) (voucher.Voucher, error) {
	return mysqldb.QueryOne(ctx, tx, voucher.NotFound(id), voucherFields,
		"SELECT "+voucherColumns+lockTime+fromVouchers+" WHERE vouchers.id = ? FOR UPDATE", id)
}

func lockSale(ctx context.Context, tx mysqldb.Session, id int64) (voucher.Sale, error) {
	return mysqldb.QueryOne(ctx, tx, voucher.NotFound(id), saleFields,
		"SELECT "+saleColumns+lockTime+" FROM vouchers WHERE id = ? FOR UPDATE", id)
}

// lockFreeSales locks those of the sales that nobody else has locked.
func lockFreeSales(ctx context.Context, tx mysqldb.Session, ids []int64) ([]voucher.Sale, error) {
	return mysqldb.Query(ctx, tx, saleFields, "SELECT "+saleColumns+lockTime+
		" FROM vouchers FORCE INDEX (PRIMARY) WHERE id IN (?) FOR UPDATE SKIP LOCKED", ids)
}
