// Package store keeps vouchers and their ledgers in MySQL.
//
// Every change to a voucher's stock or ledger is made under that voucher's row lock.
package store

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/pkg/lock"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

// Store is the voucher database.
type Store struct {
	pools    mysqldb.Pools
	defaults voucher.Defaults
	// These are the parts of two pools that may wait for a voucher's row.
	saleWaits, backgroundWaits *mysqldb.Pool

	rankings *waitlist.Rankings
	lists    together.Read[listing, Page]
	// visitorsTurn lets all visitors together take one place in the line for pools.Scans, and so hold up no audit.
	visitorsTurn *semaphore.Weighted
	jobsTurns    *lock.Local // by voucher
}

// New returns a Store on pools.
func New(pools mysqldb.Pools, defaults voucher.Defaults) *Store {
	s := &Store{
		pools: pools, defaults: defaults, saleWaits: pools.Sale.Part(0.75), backgroundWaits: pools.Background.Part(0.75),
		rankings: waitlist.NewRankings(), visitorsTurn: semaphore.NewWeighted(1), jobsTurns: lock.NewLocal(),
	}
	s.lists = together.Identical("voucher_list", s.list)
	return s
}

// Now reads the clock that opens sales and sets deadlines, for a job.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	return clock(ctx, s.pools.Background)
}

func clock(ctx context.Context, session mysqldb.Session) (time.Time, error) {
	return mysqldb.QueryOne(ctx, session, nil, mysqldb.Column[time.Time], "SELECT "+statementTime)
}
