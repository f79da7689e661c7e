package process_test

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
)

func shell(t *testing.T, script string) process.Config {
	t.Helper()
	return process.Config{Path: "/bin/sh", Args: []string{"-c", script}, Log: filepath.Join(t.TempDir(), "log")}
}

func never(context.Context) error { return errors.New("not ready") }

func TestAFailureQuotesOnlyThisRunsLastLines(t *testing.T) {
	cfg := shell(t, "echo no such option >&2; exit 3")
	require.NoError(t, os.WriteFile(cfg.Log, []byte("an earlier run\n"), 0o600))

	err := process.Run(t.Context(), cfg)

	require.ErrorContains(t, err, "exit status 3")
	assert.ErrorContains(t, err, "no such option")
	assert.NotContains(t, err.Error(), "an earlier run")
}

func TestAFailureQuotesACauseThatAdviceFollows(t *testing.T) {
	err := process.Run(t.Context(), shell(t, "echo disk full; yes advice | head -n 30; exit 1"))

	assert.ErrorContains(t, err, "disk full")
}

func TestKillAlsoEndsTheChildsChildren(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	cfg := shell(t, `(sleep 30; echo survived) >"$PIPE" & wait`)
	cfg.Env = append(os.Environ(), "PIPE="+pipe)
	child, err := process.Start(cfg)
	require.NoError(t, err)
	fromGrandchild, err := os.Open(pipe) // This waits for the grandchild to open its end.
	require.NoError(t, err)
	defer fromGrandchild.Close()

	child.Kill()

	written, _ := fromGrandchild.Read(make([]byte, 1))
	assert.Zero(t, written)
	assert.ErrorIs(t, child.Signal(syscall.SIGTERM), os.ErrProcessDone)
}

func TestStopLetsASuspendedChildEndByItself(t *testing.T) {
	child, err := process.Start(shell(t, "exec sleep 600"))
	require.NoError(t, err)
	require.NoError(t, child.Signal(syscall.SIGSTOP))

	child.Stop()

	assert.ErrorContains(t, child.Err(), "terminated")
}

func TestAnAbandonedStartLeavesNoChild(t *testing.T) {
	child, err := process.Start(shell(t, "exec sleep 600"))
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	require.ErrorIs(t, child.Await(ctx, never), context.Canceled)

	assert.ErrorIs(t, syscall.Kill(child.Pid(), 0), syscall.ESRCH)
}

func TestAServerDoesNotStartOnAnothersPort(t *testing.T) {
	other, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer other.Close()

	_, err = process.StartServer(t.Context(), shell(t, "exit"), other.Addr().(*net.TCPAddr).Port, never)

	assert.ErrorIs(t, err, syscall.EADDRINUSE)
}

// Drawn without claims, 500 ports would all differ once in 4,000 runs.
func TestFreePortsDifferAndAreNotEphemeral(t *testing.T) {
	seen := map[int]bool{}
	for range 500 {
		port, err := process.FreePort()
		require.NoError(t, err)
		require.False(t, seen[port], "port %d came twice", port)
		require.Less(t, port, 32768)
		seen[port] = true
	}
}

func TestFindServerLooksInTheCacheLast(t *testing.T) {
	onPath := t.TempDir()
	t.Setenv("PATH", onPath)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	cached := filepath.Join(process.CacheDir(), "servers", "bin")
	require.NoError(t, os.MkdirAll(cached, 0o700))

	_, err := process.FindServer("newsqld", "oldsqld")
	require.ErrorContains(t, err, "newsqld or oldsqld is not on PATH")

	for _, program := range []string{filepath.Join(cached, "newsqld"), filepath.Join(onPath, "oldsqld")} {
		require.NoError(t, os.WriteFile(program, nil, 0o700))
		found, err := process.FindServer("newsqld", "oldsqld")
		require.NoError(t, err)
		assert.Equal(t, program, found)
	}
}
