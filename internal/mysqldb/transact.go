package mysqldb

import (
	"context"
	"database/sql"
)

const readCommitted = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"

// Transact commits what work does, or rolls it back if work fails. After a deadlock, work runs again.
// An UNAVAILABLE error may have committed. On shards, it may have for some vouchers and not for others.
//
// It does without sql.Tx, whose Commit ignores the context and so can outlast a caller's deadline.
func Transact(ctx context.Context, pool *Pool, work func(tx Session) error) error {
	return pool.use(ctx, func(conn *sql.Conn) error { return transaction{conn}.run(ctx, "BEGIN", work) })
}

// AtOneInstant gives work a Session whose statements all see the database as the first one does. It takes no row lock.
// Each shard has an instant of its own: that of the first statement to reach it.
func AtOneInstant(ctx context.Context, pool *Pool, work func(snapshot Session) error) error {
	return pool.use(ctx, func(conn *sql.Conn) error {
		tx := transaction{conn}
		// Vitess cannot set the level for one transaction.
		defer tx.restore(ctx, readCommitted)
		if _, err := Exec(ctx, tx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"); err != nil {
			return err
		}
		return tx.run(ctx, "START TRANSACTION READ ONLY", work)
	})
}

type transaction struct{ conn *sql.Conn }

func (t transaction) use(_ context.Context, work func(*sql.Conn) error) error { return work(t.conn) }

func (t transaction) run(ctx context.Context, opening string, work func(Session) error) error {
	committed := false
	defer func() {
		if !committed {
			t.restore(ctx, "ROLLBACK")
		}
	}()
	if _, err := Exec(ctx, t, opening); err != nil {
		return err
	}
	if err := work(t); err != nil {
		return err
	}
	_, err := Exec(ctx, t, "COMMIT")
	committed = err == nil
	return err
}

// restore drops the connection if its statement fails, so that the pool holds none in another state.
func (t transaction) restore(ctx context.Context, statement string) {
	if _, err := Exec(ctx, t, statement); err != nil {
		discard(t.conn)
	}
}
