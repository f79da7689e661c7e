// Package testenv gives tests real servers and the real binaries.
package testenv

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/local/redisserver"
)

// shared is the test binary's one MySQL, started by the first test that needs it.
var shared struct {
	dir       string
	once      sync.Once
	server    *mysqlserver.Server
	err       error
	databases atomic.Int64
}

// quick spares the shared server the work that only a crash of the machine would need.
var quick = []string{
	"--innodb-flush-method=nosync", "--innodb-doublewrite=OFF", "--skip-log-bin", "--innodb-buffer-pool-size=128M",
}

// Main runs a package's tests and then removes the shared MySQL. Call it from
// TestMain in every package that uses Database or MySQL.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "seckill-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	shared.dir = dir

	m.Run() // The test binary exits with its result once TestMain returns.
	if shared.server != nil {
		shared.server.Kill()
	}
}

// MySQL returns the server that the package's tests share. A test that stops a
// server or changes its settings starts its own with package mysqlserver.
func MySQL(t testing.TB) *mysqlserver.Server {
	t.Helper()
	require.NotEmpty(t, shared.dir, "TestMain must call testenv.Main")
	shared.once.Do(func() {
		shared.server, shared.err = mysqlserver.Start(context.Background(), mysqlserver.Config{
			Dir: shared.dir, Args: quick,
		})
	})
	require.NoError(t, shared.err)
	return shared.server
}

// Database returns the DSN of a new, empty database on the shared MySQL.
func Database(t testing.TB) string {
	t.Helper()
	server := MySQL(t)
	name := fmt.Sprint("test_", shared.databases.Add(1))
	require.NoError(t, server.CreateDatabase(t.Context(), name))
	return server.DSN(name)
}

// Redis starts a Redis that is the test's own and ends with it.
func Redis(t testing.TB) *redisserver.Server {
	t.Helper()
	server, err := redisserver.Start(t.Context(), redisserver.Config{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}
