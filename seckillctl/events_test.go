package main

import (
	"bufio"
	"encoding/csv"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

// follow starts a command that runs until it is interrupted, and returns all that it prints.
func (op operator) follow(words string, more ...string) (*exec.Cmd, *bufio.Scanner) {
	cmd := op.command(words, more...)
	stdout, err := cmd.StdoutPipe()
	require.NoError(op.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(op.t, cmd.Start())
	op.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd, bufio.NewScanner(stdout)
}

func TestEventCommands(t *testing.T) {
	t.Parallel()
	_, received := operator{t, t.TempDir()}.follow("webhook listen --listen 127.0.0.1:0")
	settings := regexp.MustCompile(`URLS=(\S+) .*SECRETS=(\S+)`).FindStringSubmatch(strings.Join(readUntil(t, received, "whsec_"), ""))
	op, running := deploy(t, "--webhook-urls", settings[1], "--webhook-secrets", settings[2])
	voucher := op.openSale("2")
	tail, tailed := op.follow("events tail --type paid")
	readUntil(t, tailed, "Following")
	_, stats := op.follow("voucher stats --watch", voucher)
	readUntil(t, stats, "UNPAID")

	id := op.json("order place --voucher", voucher, "--user=\x1b[2J,=1;+2").id()
	op.run("order place --user bob --voucher", voucher)
	op.fail("order place --user cy --voucher", voucher)
	op.run("order pay --type card --ref 007", id)
	op.run("order refund request --reason cold", id)
	op.run("order refund approve", id)

	t.Log("Each way of reading shows the changes.")
	assert.Regexp(t,
		`(?s)PLACED .* PAID .*admin-keys\[0\] +\\x1b.* CARD 007\n.* REFUND_REQUESTED .* cold\n.* REFUNDED `, op.run("order history", id))
	assert.Contains(t, op.fail("order history 2"), "NOT_FOUND")
	assert.Len(t, readUntil(t, tailed, "CARD 007"), 1)
	assert.NotContains(t, strings.Join(readUntil(t, received, "REFUNDED"), ""), "\x1b")
	readUntil(t, stats, "SOLD_OUT  1")
	assert.Regexp(t, `REFUNDED +1 +1 +500 minor units`, op.run("voucher stats", voucher))
	cursor := regexp.MustCompile(`--cursor=\S+`)
	assert.Regexp(t, `^TIME.*\n.* REFUNDED .*\n$`, op.run("events list", cursor.FindString(op.notes("events list --page-size 4"))))
	assert.NotContains(t, op.run("events list --since +1h")+op.run("events list --before -1h"), id)

	t.Log("An export keeps text as text, whichever separator a spreadsheet expects.")
	for separator, user := range map[rune]string{',': `'\x1b[2J,=1;'+2`, ';': `'\x1b[2J,'=1;+2`, '\t': `'\x1b[2J,'=1;'+2`} {
		reader := csv.NewReader(strings.NewReader(op.run("events export --type paid,refunded --since -1d --separator", string(separator))))
		reader.Comma = separator
		rows, err := reader.ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 3)
		assert.Equal(t, []string{"'" + id + "-2", "PAID", user, "500", "'007", "REFUNDED"}, []string{
			rows[1][0], rows[1][2], rows[1][6], rows[1][8], rows[1][11], rows[2][2],
		})
	}
	assert.Equal(t,
		"seckillctl: error: the export is incomplete: INVALID_ARGUMENT: "+
			"cursor is not a next_cursor of the event feed\n", op.fail("events export --cursor x"))

	t.Log("A replay sends the events again.")
	assert.Regexp(t, `Origin +`+settings[1], op.run("webhook status"))
	op.run("webhook replay --since -1h")
	readUntil(t, received, "CARD 007")

	t.Log("The tail outlives the replicas, and says where it stopped.")
	require.NoError(t, running.Kill("order-svc-1"))
	require.NoError(t, running.Kill("order-svc-2"))
	readUntil(t, tailed, "reconnecting")
	require.NoError(t, running.Revive(t.Context(), "order-svc-1"))
	testenv.Await(t, "a purchase succeeds", func() bool {
		_, _, err := op.try("order place --user dee --request-id r --voucher", voucher)
		return err == nil
	})
	op.run("order pay --type card --ref later", op.json("order place --user dee --request-id r --voucher", voucher).id())
	assert.NotContains(t, strings.Join(readUntil(t, tailed, "CARD later"), ""), "CARD 007")
	require.NoError(t, tail.Process.Signal(syscall.SIGINT))
	readUntil(t, tailed, "--cursor=")
	assert.NoError(t, tail.Wait())
}
