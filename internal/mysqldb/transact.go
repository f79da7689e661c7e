package mysqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// Queue runs transactions in order of arrival, on at most three quarters of a pool.
//
// A pool hands a free connection to a random waiter. Without a Queue, a crowd of
// transactions starves the few batched statements that every purchase waits for.
type Queue struct {
	db    *sql.DB
	turns chan struct{}
}

// NewQueue returns a Queue for a pool from [Open].
func NewQueue(db *sql.DB) Queue {
	return Queue{db, make(chan struct{}, db.Stats().MaxOpenConnections*3/4)}
}

// Transact waits for its turn, and then is [Transact].
func (q Queue) Transact(ctx context.Context, work func(tx Session) error) error {
	select {
	case q.turns <- struct{}{}:
	case <-ctx.Done():
		return outage(ctx.Err())
	}
	defer func() { <-q.turns }()
	return Transact(ctx, q.db, work)
}

// Transact commits what work does, or rolls it back if work fails. After a
// deadlock, work runs again. An UNAVAILABLE error may have committed.
//
// It does without sql.Tx, whose Commit ignores the context and so can outlast a caller's deadline.
func Transact(ctx context.Context, db *sql.DB, work func(tx Session) error) error {
	return retryDeadlocks(func() error {
		conn, err := db.Conn(ctx)
		if err != nil {
			return outage(err)
		}
		committed := false
		defer func() {
			if !committed {
				rollBack(ctx, conn)
			}
			conn.Close()
		}()
		if _, err := Exec(ctx, conn, "BEGIN"); err != nil {
			return err
		}
		if err := work(conn); err != nil {
			return err
		}
		_, err = Exec(ctx, conn, "COMMIT")
		committed = err == nil
		return err
	})
}

// rollBack drops the connection if it must, so that the pool never holds an open transaction.
func rollBack(ctx context.Context, conn *sql.Conn) {
	if _, err := conn.ExecContext(ctx, "ROLLBACK"); err != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}
