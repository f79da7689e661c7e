package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
)

const upCommand = "up --sample --free-ports --order-replicas 1 --voucher-replicas 1 --dir"

// up starts the command and returns it with all that it printed on the way up.
func (op operator) up(dir string) (*exec.Cmd, string) {
	op.t.Helper()
	cmd := op.command(upCommand, dir)
	stdout, err := cmd.StdoutPipe()
	require.NoError(op.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(op.t, cmd.Start())
	op.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	return cmd, strings.Join(readUntil(op.t, bufio.NewScanner(stdout), "Ctrl-C"), "\n")
}

// paste runs the printed example that contains words in a shell.
func (op operator) paste(printed, words string) string {
	op.t.Helper()
	example := regexp.MustCompile(".*" + words + ".*").FindString(printed)
	shell := exec.Command("sh", "-c", example)
	shell.Dir, shell.Env = op.dir, op.command("").Env
	output, err := shell.CombinedOutput()
	require.NoError(op.t, err, "%s\n%s", example, output)
	return string(output)
}

func TestUp(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("grpcurl")
	require.NoError(t, err, "`make test` installs grpcurl and puts it on PATH")
	const dir = "the shop's stack"
	op := operator{t, t.TempDir()}
	read := func() (stack.Info, error) { return stack.Read(filepath.Join(op.dir, dir)) }

	up, printed := op.up(dir)
	first, err := read()
	require.NoError(t, err)
	require.Len(t, first.Pids, 5)
	file, err := os.Stat(filepath.Join(op.dir, dir, "stack.json"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), file.Mode())
	assert.Contains(t, op.fail(upCommand, dir), "already running")
	assert.Contains(t, op.paste(printed, "ListVouchers"), "VOUCHER_STATE_ON_SALE")
	assert.Contains(t, op.paste(printed, "PlaceOrder"), "ORDER_STATUS_UNPAID")
	assert.Contains(t, op.paste(printed, " curl http"), "VOUCHER_STATE_ON_SALE")
	assert.Contains(t, op.paste(printed, " curl -H"), "ORDER_STATUS_UNPAID")
	firstOrders := op.paste(printed, "order list")
	require.Contains(t, firstOrders, "guest-")

	t.Log("Every process dies at once, and comes back on its port.")
	for _, pid := range first.Pids {
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	var restarted stack.Info
	testenv.Await(t, "every process has been restarted", func() bool {
		restarted, err = read()
		for name, pid := range first.Pids {
			if err != nil || restarted.Pids[name] == pid {
				return false
			}
		}
		return true
	})
	assert.Equal(t, first.OrderAddrs, restarted.OrderAddrs)
	assert.Equal(t, firstOrders, op.paste(printed, "order list"))

	t.Log("Ctrl-C leaves no process and no stack.json.")
	require.NoError(t, up.Process.Signal(syscall.SIGINT))
	require.NoError(t, up.Wait())
	for name, pid := range restarted.Pids {
		assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH, name)
	}
	_, err = read()
	require.ErrorIs(t, err, stack.ErrNotRunning)

	t.Log("A second run has the first one's keys, sample and orders.")
	_, printed = op.up(dir)
	second, err := read()
	require.NoError(t, err)
	assert.Equal(t, first.Keys, second.Keys)
	assert.Equal(t, firstOrders, op.paste(printed, "order list"))
	assert.Contains(t, op.paste(printed, "PlaceOrder"), "ORDER_STATUS_UNPAID")
}
