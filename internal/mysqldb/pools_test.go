package mysqldb_test

import (
	"context"
	"database/sql"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/testenv"
)

// endless would run for days.
const endless = "SELECT SUM(CRC32(CONCAT(a.n, b.n, c.n, d.n))) FROM many a, many b, many c, many d"

func withManyRows(t *testing.T, maxConnections int) (mysqldb.Pools, *sql.DB) {
	pools, db := dbtest.Connect(t, mysqldb.Config{DSN: testenv.Database(t), MaxConnections: maxConnections})
	_, err := db.Exec("CREATE TABLE many (n INT PRIMARY KEY) SELECT n FROM " + dbtest.Numbers + " WHERE n <= 1000")
	require.NoError(t, err)
	return pools, db
}

// running counts the statements in the test's database that contain text.
func running(t *testing.T, db *sql.DB, text string) (count int) {
	assert.NoError(t, db.QueryRow(`SELECT COUNT(*) FROM information_schema.processlist
		WHERE db = DATABASE() AND id <> CONNECTION_ID() AND LOCATE(?, info)`, text).Scan(&count))
	return count
}

func TestAStatementEndsSoonAfterItsCallerAndCountsUntilThen(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func() (context.Context, context.CancelFunc){
		"deadline": func() (context.Context, context.CancelFunc) {
			return context.WithTimeout(t.Context(), 500*time.Millisecond)
		},
		"hang-up": func() (context.Context, context.CancelFunc) { return context.WithCancel(t.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			pools, db := withManyRows(t, 8)
			ctx, hangUp := leave()
			var callers sync.WaitGroup
			callers.Go(func() {
				_, err := mysqldb.Query(ctx, pools.Scans, mysqldb.Column[string], endless)
				assert.Error(t, err)
			})
			testenv.Await(t, "the statement is running", func() bool { return running(t, db, "CRC32") == 1 || ctx.Err() != nil })
			hangUp()

			assert.Equal(t, []int{1}, first(t, pools.Scans))
			if name == "hang-up" { // the other leaves the server only 50 ms to be first
				assert.Zero(t, running(t, db, "CRC32"), "when the next reader got its turn")
			}
			callers.Wait()
			testenv.Await(t, "the statement has ended", func() bool { return running(t, db, "CRC32") == 0 })
		})
	}
}

func first(t *testing.T, pool *mysqldb.Pool) []int {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	rows, err := mysqldb.Query(ctx, pool, mysqldb.Column[int], "SELECT MIN(n) FROM many")
	assert.NoError(t, err)
	return rows
}

// occupy keeps every connection that a pool may have, and leaves more callers waiting, until the test ends.
func occupy(t *testing.T, pool *mysqldb.Pool, connections int) {
	entered := make(chan struct{}, 64)
	var callers sync.WaitGroup
	t.Cleanup(callers.Wait)
	for range cap(entered) {
		callers.Go(func() {
			_ = mysqldb.Transact(t.Context(), pool, func(mysqldb.Session) error {
				entered <- struct{}{}
				<-t.Context().Done()
				return t.Context().Err()
			})
		})
	}
	for range connections {
		<-entered
	}
}

func TestNoKindOfWorkTakesTheConnectionsOfAnother(t *testing.T) {
	t.Parallel()
	pools, _ := withManyRows(t, 8) // as in the manifests
	occupy(t, pools.Scans, 1)
	assert.Equal(t, []int{1}, first(t, pools.Reads), "beside lists and audits")
	occupy(t, pools.Reads, 1)
	assert.Equal(t, []int{1}, first(t, pools.Background), "beside all readers")
	occupy(t, pools.Background, 2)
	assert.Equal(t, []int{1}, first(t, pools.Sale), "beside readers and jobs")
	occupy(t, pools.Sale, 4)
	assert.Equal(t, 8, pools.Sale.DB().Stats().InUse+pools.Background.DB().Stats().InUse+pools.Reads.DB().Stats().InUse)
}
