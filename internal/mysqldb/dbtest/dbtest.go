// Package dbtest gives store tests a migrated database, and ways to force races in it.
package dbtest

import (
	"database/sql"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/testenv"
)

// Open returns a service's pools on a new database, and connections of the test's own to it.
func Open(t *testing.T, migrations fs.FS) (mysqldb.Pools, *sql.DB) {
	t.Helper()
	config := mysqldb.Config{DSN: testenv.Database(t), MaxConnections: 20}
	require.NoError(t, mysqldb.Schema{Config: config, Migrations: migrations}.Migrate(t.Context()))
	return Connect(t, config)
}

// Connect is Open for a database that exists.
func Connect(t *testing.T, config mysqldb.Config) (mysqldb.Pools, *sql.DB) {
	t.Helper()
	pools, err := mysqldb.OpenPools(config)
	require.NoError(t, err)
	t.Cleanup(func() { pools.Close() })
	config.MaxConnections = 20
	db, err := mysqldb.Open(config)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return pools, db
}

// Numbers is a table for a FROM clause. Its column n counts from 1 to 100,000.
const Numbers = `(WITH RECURSIVE r (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i < 999)
	SELECT a.i * 1000 + b.i + 1 AS n FROM r a, r b WHERE a.i < 100) AS numbers`

// MigrateTwice checks that each migration can run again, as it does after a death before goose has recorded it.
func MigrateTwice(t *testing.T, migrations fs.FS) {
	t.Helper()
	schema := mysqldb.Schema{
		Config: mysqldb.Config{DSN: testenv.Database(t), MaxConnections: 2}, Migrations: migrations,
	}
	require.NoError(t, schema.Migrate(t.Context()))
	_, db := Connect(t, schema.Config)
	_, err := db.ExecContext(t.Context(), "DELETE FROM goose_db_version")
	require.NoError(t, err)
	require.NoError(t, schema.Migrate(t.Context()))
	require.NoError(t, schema.Check(t.Context()))
}

// Status adds up the server's counters whose names are LIKE pattern.
func Status(t *testing.T, db *sql.DB, pattern string) (sum int) {
	t.Helper()
	counters, err := mysqldb.Query(t.Context(), mysqldb.NewPool(db),
		func(value *int) []any { return []any{new(string), value} },
		"SHOW GLOBAL STATUS LIKE ?", pattern)
	require.NoError(t, err)
	for _, value := range counters {
		sum += value
	}
	return sum
}

// Cost returns the rows that the server examined during read, and the statements that it took.
// Nothing else may use the server meanwhile.
func Cost(t *testing.T, db *sql.DB, read func()) (rows, statements int) {
	t.Helper()
	examined := func() int {
		return Status(t, db, "Handler_read_key") + Status(t, db, "Handler_read_next") +
			Status(t, db, "Handler_read_prev")
	}
	rows, statements = examined(), Status(t, db, "Com_select")
	read()
	return examined() - rows, Status(t, db, "Com_select") - statements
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
	testenv.Await(t, "the statements wait for a lock", func() bool {
		return Status(t, db, "Innodb_row_lock_current_waits") >= count
	})
}
