package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Find returns those of the vouchers that exist, by id.
func (s *Store) Find(ctx context.Context, ids []int64) (map[int64]voucher.Voucher, error) {
	vouchers, err := mysqldb.Query(ctx, s.pools.Reads, voucherFields,
		"SELECT "+voucherColumns+statementTime+" FROM vouchers WHERE id IN (?)", ids)
	found := make(map[int64]voucher.Voucher, len(vouchers))
	for _, v := range vouchers {
		found[v.ID] = v
	}
	return found, err
}
