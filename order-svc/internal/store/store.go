// Package store keeps orders in MySQL.
package store

import (
	"context"
	"embed"
	"io/fs"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/batch"
)

//go:embed migrations
var files embed.FS

// Migrations create and upgrade the schema.
var Migrations, _ = fs.Sub(files, "migrations")

const batchTimeout = 3 * time.Second

// Store is the order database.
type Store struct {
	pools mysqldb.Pools
	// saleWaits is the part of pools.Sale for what single calls do alone, so that batches pass them.
	saleWaits *mysqldb.Pool

	changes   *batch.Batcher[change, outcome]
	histories *batch.Batcher[order.Buyer, order.History]
	inserts   *batch.Batcher[order.Entry, order.Order]
}

// New returns a Store on pools.
func New(pools mysqldb.Pools) *Store {
	s := &Store{pools: pools, saleWaits: pools.Sale.Part(0.5)}
	s.changes = batch.New(telemetry.Stage("change", batchTimeout), func(ctx context.Context, changes []change) ([]outcome, error) {
		return apply(ctx, pools.Sale, skipLocked, changes)
	})
	s.histories = batch.New(telemetry.Stage("history", batchTimeout), s.readHistories)
	s.inserts = batch.New(telemetry.Stage("insert", batchTimeout), s.saveTogether)
	return s
}
