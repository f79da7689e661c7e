package mysqldb

import (
	"context"
	"database/sql"

	"golang.org/x/sync/semaphore"
)

// Queue runs the work of single calls in order of arrival: transactions on at most
// three quarters of a pool, and reads on the rest.
//
// A pool hands a free connection to a random waiter. Without a Queue, a crowd of
// calls starves the few batched statements that every purchase waits for.
type Queue struct {
	db                  *sql.DB
	transactions, reads *semaphore.Weighted
}

// NewQueue returns a Queue for a pool from [Open].
func NewQueue(db *sql.DB) Queue {
	size := int64(db.Stats().MaxOpenConnections)
	return Queue{db, semaphore.NewWeighted(size * 3 / 4), semaphore.NewWeighted(size - size*3/4)}
}

// Transact waits for its turn, and then is [Transact].
func (q Queue) Transact(ctx context.Context, work func(tx Session) error) error {
	if err := q.transactions.Acquire(ctx, 1); err != nil {
		return outage(err)
	}
	defer q.transactions.Release(1)
	return Transact(ctx, q.db, work)
}

// QueryContext waits for its turn, and keeps it until the database begins to answer.
func (q Queue) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := q.reads.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer q.reads.Release(1)
	return q.db.QueryContext(ctx, query, args...)
}
