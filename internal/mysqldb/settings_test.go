package mysqldb_test

import (
	"crypto/rand"
	"os"
	"regexp"
	"strconv"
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

// start does what a service does before it is ready.
func start(t *testing.T, flags cli.Database) error {
	pools, prepare, err := flags.Open(cli.Program{Name: rand.Text(), Migrations: counters})
	require.NoError(t, err)
	defer pools.Close()
	return prepare(t.Context())
}

// testSettingsAtTheStart changes the global settings of config's server.
func testSettingsAtTheStart(t *testing.T, config mysqldb.Config) {
	_, db := dbtest.Connect(t, config)
	var logs bool // MariaDB has no binary log unless it is asked for one
	require.NoError(t, db.QueryRow("SELECT @@log_bin").Scan(&logs))
	require.NoError(t, start(t, cli.Database{MySQL: config}), "the server's defaults")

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

			if err := start(t, cli.Database{MySQL: config}); c.refused {
				assert.ErrorContains(t, err, c.setting)
				assert.Equal(t, c.acceptable, err != nil && strings.Contains(err.Error(), "--mysql-accept-lost-commits"), err)
			} else {
				assert.NoError(t, err)
			}
			accepted := start(t, cli.Database{MySQL: config, AcceptLostCommits: true})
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

// testGroupSettingsAtTheStart gives the server the deployment's settings for a group. It never joins one.
func testGroupSettingsAtTheStart(t *testing.T, config mysqldb.Config, addr string) {
	_, db := dbtest.Connect(t, config)
	exec := func(statements ...string) {
		for _, statement := range statements {
			_, err := db.Exec(statement)
			require.NoError(t, err, statement)
		}
	}
	exec("CREATE USER owner IDENTIFIED BY 'secret'", "GRANT ALL ON shop.* TO owner",
		"CREATE ROLE rescuer", "GRANT CONNECTION_ADMIN ON *.* TO rescuer",
		"INSTALL PLUGIN group_replication SONAME 'group_replication.so'")
	defer exec("UNINSTALL PLUGIN group_replication")
	owner := cli.Database{MySQL: mysqldb.Config{DSN: "owner:secret@tcp(" + addr + ")/shop", MaxConnections: 2}, AcceptLostCommits: true}
	require.NoError(t, start(t, owner), "the plugin alone makes no group")

	file, err := os.ReadFile("../../deploy/failover/group.cnf")
	require.NoError(t, err)
	var deployed []string
	for _, line := range regexp.MustCompile(`(?m)^(group_replication_\w+) = (.+)$`).FindAllStringSubmatch(string(file), -1) {
		value := line[2]
		if _, err := strconv.Atoi(value); err != nil {
			value = "'" + value + "'"
		}
		deployed = append(deployed, "SET GLOBAL "+line[1]+" = "+value)
	}
	exec(deployed...)
	require.NoError(t, start(t, owner))

	for _, setting := range []string{
		"group_replication_single_primary_mode=OFF", "group_replication_consistency=BEFORE_ON_PRIMARY_FAILOVER",
		"group_replication_consistency=EVENTUAL", "group_replication_exit_state_action=READ_ONLY",
	} {
		exec("SET GLOBAL " + setting)
		assert.ErrorContains(t, start(t, owner), setting)
		exec(deployed...)
	}
	assert.ErrorContains(t, start(t, cli.Database{MySQL: config}), "CONNECTION_ADMIN", "an account with every privilege")
	exec("GRANT rescuer TO owner", "SET DEFAULT ROLE ALL TO owner")
	assert.ErrorContains(t, start(t, owner), "CONNECTION_ADMIN", "an account that has it through a role")
}

func TestSettingsOfABinaryLogThatIsOffDoNotMatter(t *testing.T) {
	server := mysqldb.Settings{Variables: map[string]string{
		"innodb_flush_log_at_trx_commit": "1", "log_bin": "OFF", "sync_binlog": "0", "binlog_format": "STATEMENT",
	}}
	assert.NoError(t, server.CheckDurable())
	assert.NoError(t, server.CheckWritable())
}
