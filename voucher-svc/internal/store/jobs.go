package store

import (
	"context"
	"strconv"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/lock"
	"github.com/seckill/seckill/pkg/reason"
)

// jobsWait is as long as MySQL lets a statement wait for a row.
const jobsWait = 2 * time.Second

// Work is what awaits order-svc's jobs.
type Work struct{ Unsettled, Offers, Lapses bool }

// FindWork is all that an idle order-svc asks for, so it is one statement.
func (s *Store) FindWork(ctx context.Context) (Work, error) {
	return mysqldb.QueryOne(ctx, s.pools.Background, nil, func(w *Work) []any { return []any{&w.Unsettled, &w.Offers, &w.Lapses} },
		`SELECT EXISTS (SELECT 1 FROM vouchers FORCE INDEX (by_unsettled) WHERE unsettled = TRUE),
		EXISTS (SELECT 1 `+dueQueues[0]+") OR EXISTS (SELECT 1 "+dueQueues[1]+"), EXISTS (SELECT 1 "+dueLapses+")")
}

// takeJobsTurn lets one job at a time wait for a voucher's row, so that a blocked voucher takes one connection at most.
func (s *Store) takeJobsTurn(ctx context.Context, id int64) (end func(), err error) {
	turn, err := s.jobsTurns.Lock(ctx, strconv.FormatInt(id, 10), lock.Options{Wait: jobsWait, Lease: time.Minute})
	if err != nil {
		return nil, reason.Outage("the voucher's row", err)
	}
	return func() { _ = turn.Unlock() }, nil // it fails only if the lease has ended
}
