package mysqldb_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/pkg/reason"
)

func TestQueuedTransactionsLeaveConnectionsForReads(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t, counters)
	db.SetMaxOpenConns(4)
	queue := mysqldb.NewQueue(db)
	var begun, ended sync.WaitGroup
	finish := make(chan struct{})
	begun.Add(3)
	for range 3 {
		ended.Go(func() {
			assert.NoError(t, queue.Transact(t.Context(), func(mysqldb.Session) error {
				begun.Done()
				<-finish
				return nil
			}))
		})
	}
	begun.Wait()

	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	increment := func(tx mysqldb.Session) error { return count(t.Context(), tx, 0) }
	assert.Equal(t, reason.Unavailable, reason.Of(queue.Transact(impatient, increment)), "the fourth has no turn")
	assert.Equal(t, []int{0, 0}, counts(t, queue))

	close(finish)
	ended.Wait()
	require.NoError(t, queue.Transact(t.Context(), increment))
	assert.Equal(t, []int{1, 0}, counts(t, db))
}

func TestQueuedReadsLeaveConnectionsForBatches(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t, counters)
	db.SetMaxOpenConns(4)
	queue := mysqldb.NewQueue(db)
	read := func(ctx context.Context, query string) error {
		_, err := mysqldb.Query(ctx, queue, mysqldb.Column[int], query)
		return err
	}
	slow, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	ended := make(chan error, 1)
	go func() { ended <- read(slow, "SELECT SLEEP(30)") }()
	require.Eventually(t, func() bool { return db.Stats().InUse == 1 }, 30*time.Second, time.Millisecond)

	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	assert.Equal(t, reason.Unavailable, reason.Of(read(impatient, "SELECT 1")), "the second has no turn")
	assert.Equal(t, []int{0, 0}, counts(t, db))

	giveUp()
	require.Error(t, <-ended)
	assert.Equal(t, []int{0, 0}, counts(t, queue))
}
