package mysqldb_test

import (
	"context"
	"maps"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/mysqldb/schema"
	"github.com/seckill/seckill/internal/testenv"
)

func TestReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	database := schema.Database{Config: mysqldb.Config{DSN: testenv.Database(t)}, Migrations: counters}
	var replicas sync.WaitGroup
	for range 5 {
		replicas.Go(func() { assert.NoError(t, database.Migrate(t.Context())) })
	}
	replicas.Wait()
	assert.NoError(t, database.Check(t.Context()))

	older := schema.Database{Config: database.Config, Migrations: counters}
	older.Migrations.Files = fstest.MapFS{"1_create.sql": counterFiles["1_create.sql"]}
	assert.ErrorContains(t, older.Check(t.Context()), "a later release has migrated")
	assert.ErrorContains(t, older.Migrate(t.Context()), "a later release has migrated")

	database.Config.DSN = testenv.Database(t)
	assert.ErrorContains(t, database.Check(t.Context()), "migrate command")
}

func TestAStartWithNothingToMigrateWaitsForNoDeadReplica(t *testing.T) {
	t.Parallel()
	database := schema.Database{Config: mysqldb.Config{DSN: testenv.Database(t), MaxConnections: 2}, Migrations: counters}
	require.NoError(t, database.Migrate(t.Context()))
	pools, _ := dbtest.Connect(t, database.Config)
	held, err := mysqldb.Exec(t.Context(), pools.Sale,
		"UPDATE goose_lock SET locked = TRUE, locked_by = 'the dead', lease_expires_at = NOW() + INTERVAL 1 DAY")
	require.NoError(t, err)
	require.EqualValues(t, 1, held)

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	assert.NoError(t, database.Migrate(ctx))
}

func TestAMigrationGivesWayToTheSale(t *testing.T) {
	t.Parallel()
	database := schema.Database{Config: mysqldb.Config{DSN: testenv.Database(t), MaxConnections: 2}, Migrations: counters}
	require.NoError(t, database.Migrate(t.Context()))
	pools, db := dbtest.Connect(t, database.Config)
	endLongRead := dbtest.Hold(t, db, "SELECT * FROM counters")

	next := maps.Clone(counterFiles)
	next["3_alter.sql"] = &fstest.MapFile{Data: []byte("-- +goose Up\nALTER TABLE counters ADD COLUMN extra INT;")}
	database.Migrations.Files = next
	migrated := make(chan error, 1)
	go func() { migrated <- database.Migrate(t.Context()) }()
	testenv.Await(t, "the migration is running", func() bool { return running(t, db, "ALTER TABLE") == 1 })

	assert.NoError(t, count(t.Context(), pools.Sale, 0), "while the long read goes on")
	endLongRead()
	assert.NoError(t, <-migrated)
}
