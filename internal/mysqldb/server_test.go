package mysqldb_test

import (
	"context"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/mysqldb/schema"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
)

// The subtests take turns at a server of their own.
func TestAServerAsItReallyIs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server, err := mysqlserver.Start(t.Context(), mysqlserver.Config{Dir: dir, Args: []string{"--loose-auto-generate-certs=ON"}})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	require.NoError(t, server.CreateDatabase(t.Context(), "shop"))
	config := mysqldb.Config{DSN: server.DSN("shop"), MaxConnections: 20}
	require.NoError(t, schema.Database{Config: config, Migrations: counters}.Migrate(t.Context()))

	// The server counts these against a host, and locks it out at max_connect_errors.
	t.Run("a stall leaves no handshake abandoned", func(t *testing.T) {
		pools, db := dbtest.Connect(t, config)
		aborted := dbtest.Status(t, db, "Aborted_connects")
		require.NoError(t, server.Signal(syscall.SIGSTOP))
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
				defer cancel()
				assert.Equal(t, reason.Unavailable, reason.Of(count(ctx, pools.Sale, 0)))
			})
		}
		callers.Wait()
		require.NoError(t, server.Signal(syscall.SIGCONT))

		testenv.Await(t, "MySQL answers", func() bool { return count(t.Context(), pools.Sale, 0) == nil })
		testenv.Await(t, "the other connections have gone", func() bool { return dbtest.Status(t, db, "Threads_connected") <= 2 })
		assert.Equal(t, aborted, dbtest.Status(t, db, "Aborted_connects"))
	})

	t.Run("read-only is an outage that names its cause", func(t *testing.T) {
		readOnly := config
		readOnly.DSN = "clerk:secret@tcp(" + server.Addr() + ")/shop"
		_, db := dbtest.Connect(t, config)
		for _, statement := range []string{
			"CREATE USER clerk@'127.0.0.1' IDENTIFIED BY 'secret'",
			"GRANT SELECT, UPDATE ON shop.* TO clerk@'127.0.0.1'", "SET GLOBAL read_only = TRUE",
		} {
			_, err := db.Exec(statement)
			require.NoError(t, err)
		}
		pools, _ := dbtest.Connect(t, readOnly)
		var failure *reason.Error
		require.ErrorAs(t, count(t.Context(), pools.Sale, 0), &failure)
		assert.Equal(t, reason.Unavailable, failure.Reason)
		assert.ErrorContains(t, failure.Cause, "read-only")

		_, err = db.Exec("SET GLOBAL read_only = FALSE")
		require.NoError(t, err)
		assert.NoError(t, count(t.Context(), pools.Sale, 0))
	})

	t.Run("a setting that breaks a promise stops the start", func(t *testing.T) { testSettingsAtTheStart(t, config) })

	var version string
	_, db := dbtest.Connect(t, config)
	require.NoError(t, db.QueryRow("SELECT VERSION()").Scan(&version))
	if strings.Contains(version, "MariaDB") {
		return // it generates no certificates, and has no Group Replication
	}
	t.Run("a group that could give untrue answers stops the start", func(t *testing.T) {
		testGroupSettingsAtTheStart(t, config, server.Addr())
	})
	t.Run("its generated certificate is trusted by its authority alone", func(t *testing.T) {
		ownAuthority := filepath.Join(dir, "data", "ca.pem")
		connect := func(authority string, anyName bool) error {
			_, db := dbtest.Connect(t, mysqldb.Config{DSN: config.DSN, MaxConnections: 2, TLSCA: authority, TLSAnyName: anyName})
			return db.Ping()
		}
		stranger := httptest.NewTLSServer(nil)
		defer stranger.Close()
		otherAuthority := filepath.Join(t.TempDir(), "other.pem")
		require.NoError(t,
			os.WriteFile(otherAuthority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stranger.Certificate().Raw}), 0o600))

		assert.NoError(t, connect(ownAuthority, true))
		assert.ErrorContains(t, connect(ownAuthority, false), "127.0.0.1")
		assert.ErrorContains(t, connect(otherAuthority, true), "unknown authority")
	})
}

func TestABadDSNIsNotEchoed(t *testing.T) {
	_, err := mysqldb.Open(mysqldb.Config{DSN: "mysql://root:hunter2@localhost:3306", MaxConnections: 2})
	assert.ErrorContains(t, err, "--mysql-dsn")
	assert.NotContains(t, err.Error(), "hunter2")
}
