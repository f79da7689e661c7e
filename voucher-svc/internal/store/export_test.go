package store

import (
	"context"

	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Through Decrement, chance decides which demands share a transaction. These let a test choose.

const MaxSharedEntries = maxSharedEntries

type SharedDemand = demand

func Demand(id int64, purchases ...voucher.Purchase) SharedDemand { return demand{id, purchases} }

func (s *Store) DecrementShared(ctx context.Context, demands []SharedDemand) ([][]voucher.Result, error) {
	return s.decrementShared(ctx, demands)
}
