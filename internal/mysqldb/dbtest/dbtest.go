// Package dbtest gives store tests a migrated database, and ways to force races in it.
package dbtest

import (
	"database/sql"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/testenv"
)

// Open returns a pool on a new database, set up as a service's is.
func Open(t *testing.T, migrations fs.FS) *sql.DB {
	t.Helper()
	config := mysqldb.Config{DSN: testenv.Database(t), MaxConnections: 20}
	require.NoError(t, mysqldb.Schema{Config: config, Migrations: migrations}.Migrate(t.Context()))
	db, err := mysqldb.Open(config)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// Hold keeps the locks of a statement until release, which runs any last statements and commits.
func Hold(t *testing.T, db *sql.DB, locking string) (release func(last ...string)) {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = tx.Exec(locking)
	require.NoError(t, err)
	return func(last ...string) {
		for _, statement := range last {
			_, err := tx.Exec(statement)
			require.NoError(t, err)
		}
		require.NoError(t, tx.Commit())
	}
}

// AwaitBlocked returns once count statements are waiting for a row lock.
func AwaitBlocked(t *testing.T, db *sql.DB, count int) {
	t.Helper()
	require.Eventually(t, func() bool {
		var name string
		var waiting int
		err := db.QueryRow("SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'").Scan(&name, &waiting)
		return err == nil && waiting >= count
	}, 30*time.Second, 5*time.Millisecond)
}
