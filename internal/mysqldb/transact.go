package mysqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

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
