package mysqldb

import (
	"context"
	"database/sql"
)

// Transact commits what work does, or rolls it back if work fails. After a
// deadlock, work runs again. An UNAVAILABLE error may have committed.
//
// It does without sql.Tx, whose Commit ignores the context and so can outlast a caller's deadline.
func Transact(ctx context.Context, pool *Pool, work func(tx Session) error) error {
	return transact(ctx, pool, []string{"BEGIN"}, work)
}

// AtOneInstant gives work a Session whose statements all see the database as the first one does. It takes no row lock.
func AtOneInstant(ctx context.Context, pool *Pool, work func(snapshot Session) error) error {
	return transact(ctx, pool,
		[]string{"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION READ ONLY"}, work)
}

func transact(ctx context.Context, pool *Pool, opening []string, work func(Session) error) error {
	return pool.use(ctx, func(conn *sql.Conn) error {
		tx, committed := transaction{conn}, false
		defer func() {
			if !committed {
				tx.rollBack(ctx)
			}
		}()
		for _, statement := range opening {
			if _, err := Exec(ctx, tx, statement); err != nil {
				return err
			}
		}
		if err := work(tx); err != nil {
			return err
		}
		_, err := Exec(ctx, tx, "COMMIT")
		committed = err == nil
		return err
	})
}

type transaction struct{ conn *sql.Conn }

func (t transaction) use(_ context.Context, work func(*sql.Conn) error) error { return work(t.conn) }

// rollBack drops the connection if it must, so that the pool never holds an open transaction.
func (t transaction) rollBack(ctx context.Context) {
	if _, err := Exec(ctx, t, "ROLLBACK"); err != nil {
		discard(t.conn)
	}
}
