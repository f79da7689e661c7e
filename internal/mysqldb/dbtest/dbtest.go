// Package dbtest gives store tests a migrated database, and ways to force races in it.
package dbtest

import (
	"database/sql"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/schema"
	"github.com/seckill/seckill/internal/testenv"
)

// Open returns a service's pools on a new database, and connections of the test's own to it.
func Open(t *testing.T, migrations schema.Migrations) (mysqldb.Pools, *sql.DB) {
	t.Helper()
	config := mysqldb.Config{DSN: testenv.Database(t), MaxConnections: 20}
	require.NoError(t, schema.Database{Config: config, Migrations: migrations}.Migrate(t.Context()))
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

// Released returns a database that has had the migrations before the fence, and connections of the test's own to it.
func Released(t *testing.T, migrations schema.Migrations) (schema.Database, mysqldb.Pools, *sql.DB) {
	t.Helper()
	names, err := fs.Glob(migrations.Files, "*.sql")
	require.NoError(t, err)
	released := fstest.MapFS{}
	for _, name := range names[:migrations.Fence-1] {
		released[name] = &fstest.MapFile{}
		released[name].Data, err = fs.ReadFile(migrations.Files, name)
		require.NoError(t, err)
	}
	config := mysqldb.Config{DSN: testenv.Database(t), MaxConnections: 20}
	require.NoError(t, schema.Database{Config: config, Migrations: schema.Migrations{Files: released}}.Migrate(t.Context()))
	pools, db := Connect(t, config)
	return schema.Database{Config: config, Migrations: migrations}, pools, db
}

// Tables describes every column and every index of a database.
func Tables(t *testing.T, db *sql.DB) []string {
	t.Helper()
	lines, err := mysqldb.Query(t.Context(), mysqldb.NewPool(db), mysqldb.Column[string],
		`SELECT CONCAT_WS(' ', table_name, column_name, column_type, is_nullable, column_default, collation_name)
		FROM information_schema.columns WHERE table_schema = DATABASE()
		UNION ALL SELECT CONCAT_WS(' ', table_name, index_name, non_unique, seq_in_index, column_name)
		FROM information_schema.statistics WHERE table_schema = DATABASE() ORDER BY 1`)
	require.NoError(t, err)
	return lines
}

// Numbers is a table for a FROM clause. Its column n counts from 1 to 100,000.
const Numbers = `(WITH RECURSIVE r (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i < 999)
	SELECT a.i * 1000 + b.i + 1 AS n FROM r a, r b WHERE a.i < 100) AS numbers`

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
	_, err = tx.Exec("SET wait_timeout = 600") // MySQL would drop the holder after 4 s, as it does a stalled replica.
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
