package stack_test

import (
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
)

// The stack with a MySQL of its own is tested through `seckillctl up`.

func TestMain(m *testing.M) { testenv.Main(m) }

func onTestServers(t *testing.T) stack.Config {
	t.Helper()
	return stack.Config{
		Dir: t.TempDir(), BinDir: testenv.BinDir(t), FreePorts: true,
		OrderDSN: testenv.Database(t), VoucherDSN: testenv.Database(t), RedisAddr: testenv.Redis(t).Addr(),
	}
}

func TestAKilledProcessStaysDownUntilRevived(t *testing.T) {
	cfg := onTestServers(t)
	running, err := stack.Start(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(running.Stop)
	before := running.Info()
	require.Len(t, before.Pids, 2, "the servers are not the stack's")

	require.NoError(t, running.Kill("order-svc-1"))
	// Another process's whole restart is time enough for a wrong one.
	require.NoError(t, running.Kill("voucher-svc-1"))
	require.NoError(t, running.Revive(t.Context(), "voucher-svc-1"))
	require.ErrorIs(t, dial(before.OrderAddrs[0]), syscall.ECONNREFUSED)

	require.NoError(t, running.Revive(t.Context(), "order-svc-1"))
	assert.NoError(t, dial(before.OrderAddrs[0]))
	assert.NoError(t, dial(before.OrderMetricsAddrs[0]))
	written, err := stack.Read(cfg.Dir)
	require.NoError(t, err)
	assert.Equal(t, running.Info(), written)
	assert.NotEqual(t, before.Pids["order-svc-1"], written.Pids["order-svc-1"])
	assert.ErrorContains(t, running.Kill("mysql"), `no process named "mysql"`)
}

func TestAFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	cfg := onTestServers(t)
	port, err := process.FreePort()
	require.NoError(t, err)
	cfg.VoucherArgs = []string{"--metrics-listen", process.Addr(port)}
	cfg.OrderEnv = []string{"SECKILL_LOCK=padlock"}
	require.NoError(t, os.WriteFile(filepath.Join(cfg.Dir, "stack.json"), []byte("{}"), 0o600))

	_, err = stack.Start(t.Context(), cfg)

	require.ErrorContains(t, err, "order-svc ended at start")
	assert.ErrorContains(t, err, "padlock")
	assert.ErrorIs(t, dial(process.Addr(port)), syscall.ECONNREFUSED, "voucher-svc still runs")
	_, err = stack.Read(cfg.Dir)
	assert.ErrorIs(t, err, stack.ErrNotRunning)
}

func TestATakenPortNamesTheWayOut(t *testing.T) {
	// If this fails, somebody else has taken the port for us.
	if taken, err := net.Listen("tcp", "127.0.0.1:50051"); err == nil {
		defer taken.Close()
	}

	_, err := stack.Start(t.Context(), stack.Config{Dir: t.TempDir(), BinDir: t.TempDir()})

	require.ErrorContains(t, err, "port 50051 is taken")
	assert.ErrorContains(t, err, "--free-ports")
}

func TestAMissingServiceSaysHowToGetIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())

	_, err := stack.Start(t.Context(), stack.Config{Dir: t.TempDir()})

	assert.ErrorContains(t, err, "go install github.com/seckill/seckill/voucher-svc")
}

func TestAReleasesDirectoryOpensWithoutAGateway(t *testing.T) {
	var log strings.Builder
	cfg := onTestServers(t)
	built := cfg.BinDir
	cfg.BinDir, cfg.Gateway, cfg.Logger = t.TempDir(), true, slog.New(slog.NewTextHandler(&log, nil))
	for _, service := range []string{"order-svc", "voucher-svc"} {
		require.NoError(t, os.Symlink(filepath.Join(built, service), filepath.Join(cfg.BinDir, service)))
	}
	require.NoError(t, os.WriteFile(filepath.Join(cfg.Dir, "keys.json"), []byte(
		`{"admin": "the-old-admin-key", "backend": "the-old-backend-key",
			"viewer": "the-old-viewer-key", "internal": "the-old-internal-key"}`),
		0o600))

	running, err := stack.Start(t.Context(), cfg)

	require.NoError(t, err)
	running.Stop()
	assert.Empty(t, running.Info().GatewayAddr)
	assert.Regexp(t, "without the gateway.*gateway-svc", log.String())
	assert.Equal(t, "the-old-admin-key", running.Info().Keys.Admin)
	assert.NotEmpty(t, running.Info().Keys.Public)
}

func dial(addr string) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	return conn.Close()
}
