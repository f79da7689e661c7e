// Package store keeps orders in MySQL.
package store

import (
	"database/sql"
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
	db        *sql.DB
	queue     mysqldb.Queue
	histories *batch.Batcher[order.Buyer, order.History]
	inserts   *batch.Batcher[order.Entry, order.Order]
}

// New returns a Store on db.
func New(db *sql.DB) *Store {
	s := &Store{db: db, queue: mysqldb.NewQueue(db)}
	s.histories = batch.New(telemetry.Stage("history", batchTimeout), s.readHistories)
	s.inserts = batch.New(telemetry.Stage("insert", batchTimeout), s.saveTogether)
	return s
}
