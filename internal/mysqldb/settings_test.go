package mysqldb_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/cli"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/mysqldb/schema"
	"github.com/seckill/seckill/pkg/reason"
)

// testSettingsAtTheStart changes the global settings of config's server.
func testSettingsAtTheStart(t *testing.T, config mysqldb.Config) {
	start := func(flags cli.Database) error {
		pools, prepare, err := flags.Open(cli.Program{Name: rand.Text(), Migrations: counters})
		require.NoError(t, err)
		defer pools.Close()
		return prepare(t.Context())
	}
	_, db := dbtest.Connect(t, config)
	var logs bool // MariaDB has no binary log unless it is asked for one
	require.NoError(t, db.QueryRow("SELECT @@log_bin").Scan(&logs))
	require.NoError(t, start(cli.Database{MySQL: config}), "the server's defaults")

	for _, c := range []struct {
		setting             string
		refused, acceptable bool
	}{
		{"innodb_flush_log_at_trx_commit=0", true, true},
		{"innodb_flush_log_at_trx_commit=2", true, true},
		{"sync_binlog=0", logs, true},
		{"sync_binlog=100", logs, true},
		{"binlog_format=MIXED", false, true},
		{"binlog_format=STATEMENT", logs, !logs},
	} {
		t.Run(c.setting, func(t *testing.T) {
			_, err := db.Exec("SET GLOBAL " + c.setting)
			require.NoError(t, err)
			defer func() {
				name, _, _ := strings.Cut(c.setting, "=")
				_, err := db.Exec("SET GLOBAL " + name + " = DEFAULT")
				require.NoError(t, err)
			}()

			if err := start(cli.Database{MySQL: config}); c.refused {
				assert.ErrorContains(t, err, c.setting)
				assert.Equal(t, c.acceptable, err != nil && strings.Contains(err.Error(), "--mysql-accept-lost-commits"), err)
			} else {
				assert.NoError(t, err)
			}
			accepted := start(cli.Database{MySQL: config, AcceptLostCommits: true})
			migrated := schema.Database{Config: config, Migrations: counters}.Migrate(t.Context())
			if c.acceptable {
				assert.NoError(t, accepted)
				assert.NoError(t, migrated)
				return
			}
			assert.ErrorContains(t, accepted, c.setting)
			assert.ErrorContains(t, migrated, c.setting)
			running, _ := dbtest.Connect(t, config)
			assert.Equal(t, reason.Internal, reason.Of(count(t.Context(), running.Sale, 0)), "no repeat will help")
		})
	}
}

func TestSettingsOfABinaryLogThatIsOffDoNotMatter(t *testing.T) {
	server := mysqldb.Settings{"innodb_flush_log_at_trx_commit": "1", "log_bin": "OFF", "sync_binlog": "0", "binlog_format": "STATEMENT"}
	assert.NoError(t, server.CheckDurable())
	assert.NoError(t, server.CheckWritable())
}
