package store

import (
	"context"

	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Through Decrement, chance decides which batches share a transaction. These let a test choose.

const MaxSharedEntries = maxSharedEntries

type SharedBatch = voucherBatch

func VoucherBatch(id int64, purchases ...voucher.Purchase) SharedBatch {
	return voucherBatch{id, purchases}
}

func (s *Store) DecrementShared(ctx context.Context, batches []SharedBatch) ([][]voucher.Result, error) {
	return s.decrementShared(ctx, batches)
}
