package harness

import (
	"database/sql"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
)

// FromOtherConnections selects the database's other connections, with the first 1,024 bytes of each one's
// statement in `info`.
// information_schema.processlist would fail while any test's statement holds a digest or an emoji.
const FromOtherConnections = " FROM performance_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"

func openDB(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	config.ParseTime, config.InterpolateParams = true, true
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	connector, err := mysql.NewConnector(config)
	require.NoError(t, err)
	return sql.OpenDB(connector)
}

// Exec runs a statement that must succeed.
func Exec(t testing.TB, db *sql.DB, statement string, args ...any) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statement, args...)
	require.NoError(t, err, statement)
}

// Count runs a query whose result is one number.
func Count(t testing.TB, db *sql.DB, query string, args ...any) (count int) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(t.Context(), query, args...).Scan(&count), query)
	return count
}

// Servers is a service's database as MySQL itself has it: one for each shard. It is for what Vitess does not pass on.
type Servers []*sql.DB

// Behind returns the Servers of a service's DSN, until the test ends.
func Behind(t testing.TB, dsn string) Servers {
	return xslices.Map(testenv.Behind(t, dsn), func(dsn string) *sql.DB {
		db := openDB(t, dsn)
		t.Cleanup(func() { db.Close() })
		return db
	})
}

// Count adds up a query's number.
func (s Servers) Count(t testing.TB, query string, args ...any) (count int) {
	t.Helper()
	for _, db := range s {
		count += Count(t, db, query, args...)
	}
	return count
}

// Hold runs a statement, such as SELECT ... FOR UPDATE, in a transaction that
// keeps its locks until the test commits it, rolls it back or ends.
func Hold(t testing.TB, db *sql.DB, statement string, args ...any) *sql.Tx {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	require.NoError(t, err)
	_, err = tx.ExecContext(t.Context(), statement, args...)
	require.NoError(t, err, statement)
	return tx
}
