package mysqldb

import (
	"context"
	"database/sql"
)

// Queue runs the work of single calls in order of arrival: transactions on at most
// three quarters of a pool, and reads on the rest.
//
// A pool hands a free connection to a random waiter. Without a Queue, a crowd of
// calls starves the few batched statements that every purchase waits for.
type Queue struct {
	db                  *sql.DB
	transactions, reads turns
}

// NewQueue returns a Queue for a pool from [Open].
func NewQueue(db *sql.DB) Queue {
	size := db.Stats().MaxOpenConnections
	return Queue{db, make(turns, size*3/4), make(turns, size-size*3/4)}
}

// Transact waits for its turn, and then is [Transact].
func (q Queue) Transact(ctx context.Context, work func(tx Session) error) error {
	if err := q.transactions.take(ctx); err != nil {
		return outage(err)
	}
	defer q.transactions.giveBack()
	return Transact(ctx, q.db, work)
}

// QueryContext waits for its turn, and keeps it until the database begins to answer.
func (q Queue) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := q.reads.take(ctx); err != nil {
		return nil, err
	}
	defer q.reads.giveBack()
	return q.db.QueryContext(ctx, query, args...)
}

type turns chan struct{}

func (t turns) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turns) giveBack() { <-t }
