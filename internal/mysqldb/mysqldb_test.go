package mysqldb_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/mysqldb/schema"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var counters = schema.Migrations{Files: counterFiles}

var counterFiles = fstest.MapFS{
	"1_create.sql": {Data: []byte("-- +goose Up\nCREATE TABLE counters (id INT PRIMARY KEY, n INT NOT NULL);")},
	"2_fill.sql":   {Data: []byte("-- +goose Up\nINSERT INTO counters VALUES (0, 0), (1, 0);")},
}

func count(ctx context.Context, session mysqldb.Session, id int) error {
	_, err := mysqldb.Exec(ctx, session, "UPDATE counters SET n = n + 1 WHERE id = ?", id)
	return err
}

func counts(t *testing.T, reader mysqldb.Session) []int {
	all, err := mysqldb.Query(t.Context(), reader, mysqldb.Column[int], "SELECT n FROM counters ORDER BY id")
	require.NoError(t, err)
	return all
}

func TestTheLoserOfADeadlockRunsAgain(t *testing.T) {
	t.Parallel()
	pools, _ := dbtest.Open(t, counters)
	db := pools.Sale
	var bothHoldOne, done sync.WaitGroup
	bothHoldOne.Add(2)
	for first := range 2 {
		arrive := sync.OnceFunc(bothHoldOne.Done)
		done.Go(func() {
			assert.NoError(t, mysqldb.Transact(t.Context(), db, func(tx mysqldb.Session) error {
				err := count(t.Context(), tx, first)
				arrive()
				bothHoldOne.Wait()
				return errors.Join(err, count(t.Context(), tx, 1-first))
			}))
		})
	}
	done.Wait()
	assert.Equal(t, []int{2, 2}, counts(t, db))
}

func TestAnAbandonedTransactionLeavesNothingInThePool(t *testing.T) {
	t.Parallel()
	pools, _ := dbtest.Open(t, counters)
	db := pools.Sale
	db.DB().SetMaxOpenConns(1)
	ctx, cancel := context.WithCancel(t.Context())
	err := mysqldb.Transact(ctx, db, func(tx mysqldb.Session) error {
		defer cancel()
		return count(ctx, tx, 0)
	})
	assert.Equal(t, reason.Unavailable, reason.Of(err))
	assert.Equal(t, []int{0, 0}, counts(t, db))
}

func TestAStalledTransactionLosesItsLocks(t *testing.T) {
	t.Parallel()
	pools, db := dbtest.Open(t, counters)
	stalled, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = stalled.Exec("UPDATE counters SET n = 99")
	require.NoError(t, err)
	testenv.Await(t, "MySQL answers", func() bool { return count(t.Context(), pools.Sale, 0) == nil })
	assert.Equal(t, []int{1, 0}, counts(t, pools.Sale))
}

func TestWhatNoRetryCuresIsInternal(t *testing.T) {
	t.Parallel()
	pools, db := dbtest.Open(t, counters)
	_, err := db.Exec("DROP TABLE counters")
	require.NoError(t, err)
	failure, _ := errors.AsType[*reason.Error](count(t.Context(), pools.Sale, 0))
	assert.Equal(t, reason.Internal, failure.Reason)
	assert.NotContains(t, failure.Message, "counters", "the caller learns nothing of the schema")
	assert.ErrorContains(t, failure.Cause, "counters' doesn't exist")
}
