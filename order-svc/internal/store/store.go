// Package store has all of order-svc's SQL. Its types implement the interfaces of the packages beside it.
//
// An order is read without the payments that it has refused, so no number of them slows it.
package store

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/batch"
)

const batchTimeout = 3 * time.Second

// Store is the orders.
type Store struct {
	pools mysqldb.Pools
	// saleWaits is the part of pools.Sale for what single calls do alone, so that batches pass them.
	saleWaits *mysqldb.Pool
	// longReads is its one connection for buyers with many orders.
	longReads *mysqldb.Pool

	changes   *batch.Batcher[change, outcome]
	histories batch.Func[order.Request, order.History]
	inserts   batch.Func[order.Order, order.Order]
	retries   *batch.Batcher[orderKey, order.Order]
	codes     *codeStock
}

// New returns a Store on pools.
func New(pools mysqldb.Pools) *Store {
	s := &Store{pools: pools, saleWaits: pools.Sale.Part(0.5), longReads: pools.Sale.YieldingPart(0, pools.Sale)}
	s.changes = batch.New(telemetry.Stage("change", batchTimeout),
		func(ctx context.Context, changes []change) ([]outcome, error) {
			return s.apply(ctx, pools.Sale, shared, changes)
		})
	s.histories = together.Slices("history", batchTimeout, s.readHistories)
	s.inserts = together.Slices("insert", batchTimeout, s.saveTogether)
	s.retries = batch.New(telemetry.Stage("stored_order", batchTimeout),
		func(ctx context.Context, keys []orderKey) ([]order.Order, error) {
			return readStored(ctx, pools.Sale, keys)
		})
	s.codes = newCodeStock(pools.MayBeSharded)
	return s
}
