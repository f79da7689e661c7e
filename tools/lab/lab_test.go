package lab

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

// runLab runs the real command, and checks that it leaves no file behind.
func runLab(t *testing.T, args ...string) (stdout, stderr string, err error) {
	command := exec.CommandContext(t.Context(), filepath.Join(testenv.ToolDir(t), "seckillctl"), append([]string{"lab"}, args...)...)
	scratch := t.TempDir()
	command.Env = append(os.Environ(), "TMPDIR="+scratch, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	var out, errOut strings.Builder
	command.Stdout, command.Stderr = &out, &errOut
	err = command.Run()

	left, readErr := os.ReadDir(scratch)
	require.NoError(t, readErr)
	assert.Empty(t, left)
	return out.String(), errOut.String(), err
}

func TestEveryExperimentEndsAsExpected(t *testing.T) {
	const stock = 10
	stdout, stderr, err := runLab(t, "--json", "--users=15", "--stock=10")
	require.NoError(t, err, stderr)
	var rows []row
	require.NoError(t, json.Unmarshal([]byte(stdout), &rows))

	const (
		duplicates = "BROKEN: duplicates"
		oversells  = "BROKEN: oversells"
		refuses    = "BROKEN: buyers refused, stock left"
	)
	soldOut := func(r row) bool { return r.Orders == stock }
	oversold := func(r row) bool { return r.Oversold > 0 && r.Orders == stock+r.Oversold }
	unsold := func(r row) bool { return r.Orders > 0 && r.Orders+r.Unsold == stock }
	duplicated := func(least int) func(row) bool {
		return func(r row) bool { return soldOut(r) && r.Duplicates >= least }
	}
	expected := []struct {
		title    string
		replicas int
		verdict  string // a pattern, which rules out every fault that it does not name
		figures  func(row) bool
	}{
		{"no-guard", 3, oversells, oversold},
		{"version", 3, refuses, unsold},
		{"cas", 3, refuses, unsold},
		{"row-lock", 3, "ok", soldOut},
		{"conditional", 3, duplicates, duplicated(2)},
		{"local-mutex", 1, "ok", soldOut},
		{"local-mutex", 3, duplicates, duplicated(2)},
		{"unlock-before-commit", 1, duplicates, duplicated(2)},
		{"check-outside-lock", 1, duplicates, duplicated(2)},
		{"setnx-expire", 3, "BROKEN: a user is locked out for good", soldOut},
		{"blind-delete", 3, "BROKEN: deletes another's lock; duplicates", duplicated(1)},
		{"get-then-delete", 3, "BROKEN: deletes another's lock", soldOut},
		{"lua-unlock", 3, duplicates, duplicated(1)},
		{"redsync", 3, "ok", soldOut},
		{"watchdog (off)", 3, duplicates, duplicated(1)},
		{"watchdog (on)", 3, "ok", soldOut},
		{"failover (1 node)", 3, "BROKEN: two holders; duplicates", duplicated(1)},
		{"failover (3 nodes)", 3, "ok; one holder", soldOut},
		{"redis-naive", 3, oversells, oversold},
		{"redis-watch", 3, refuses, unsold},
		{"redis-lua", 3, "ok", soldOut},
		{"redis-lua (data loss)", 3, "BROKEN: loses stock; confirmed orders are gone", func(r row) bool {
			return r.Orders == 0 && r.Lost == stock && r.Vanished == stock
		}},
		{"crash", 3, "BROKEN: loses stock", func(r row) bool { return r.Orders == stock-1 && r.Lost == 1 }},
		{
			"seckill (local lock)", 3, `ok; \d+ repeats got past the lock to the ledger`,
			func(r row) bool { return soldOut(r) && *r.Repeats >= 2 },
		},
		{"seckill (redsync)", 3, "ok; 0 repeats got past the lock to the ledger", soldOut},
		{"seckill (crash)", 3, "ok; 5 stranded units became orders in .* s", soldOut},
	}
	require.Len(t, rows, len(expected))
	for i, want := range expected {
		got := rows[i]
		t.Run(want.title, func(t *testing.T) {
			require.Equal(t, want.title, got.title())
			assert.Equal(t, want.replicas, got.Replicas)
			assert.Regexp(t, "^"+want.verdict+"$", got.Verdict)
			assert.True(t, want.figures(got), "%+v", got)
			assert.Positive(t, got.CallsPerSecond)
		})
	}

	t.Run("the report shows three replicas counting no order", func(t *testing.T) {
		var report strings.Builder
		require.NoError(t, printRows(&report, size{replicas: 3, users: 15, stock: stock, clicks: clicksPerUser}, rows, false))
		assert.Regexp(t, `(?m)^local-mutex +3 +10 +0 +\d+ +0 +0 +\d+ +BROKEN: duplicates$`, report.String())
		assert.Regexp(t,
			`MS +REPLICA 1 +REPLICA 2 +REPLICA 3\n(.* takes the lock\n.* counts orders: 0\n){3}`+
				`(.* takes a unit\n.* inserts an order\n.* answers OK\n){3}`, report.String())
		assert.Contains(t, report.String(), "  version, cas, redis-watch: 10 users, one click from each.\n")
		assert.Contains(t, report.String(), "  crash: user-1's replica is killed")
	})
}

func TestListNamesWhatTheManualExplains(t *testing.T) {
	stdout, stderr, err := runLab(t, "--list", "--json")
	require.NoError(t, err, stderr)
	var listed []experiment
	require.NoError(t, json.Unmarshal([]byte(stdout), &listed))
	require.Len(t, listed, 20)

	manual, err := os.ReadFile("../../docs/how-it-works/lab.md")
	require.NoError(t, err)
	for _, e := range listed {
		assert.Contains(t, string(manual), "`"+e.Name+"`")
	}
}

func TestNamesAreTakenAsTyped(t *testing.T) {
	stdout, stderr, err := runLab(t, "--list", " Redsync ", "CAS", "redsync")
	require.NoError(t, err, stderr)
	assert.Regexp(t, `^NAME .*\nredsync .*\ncas .*\n$`, stdout)
}

func TestBadInputIsNamedBeforeAnythingStarts(t *testing.T) {
	for arg, want := range map[string]string{
		"mutex\x1b[2J":   `there is no experiment "mutex\x1b[2J"`,
		"--replicas=0":   "--replicas must be from 1 to 10",
		"--replicas=11":  "--replicas must be from 1 to 10",
		"--users=4":      "--users must be from 5 to 100000",
		"--stock=100001": "--stock must be from 5 to 100000",
	} {
		stdout, stderr, err := runLab(t, arg)
		require.Error(t, err)
		assert.Contains(t, stderr, want)
		assert.NotContains(t, stderr, "Starting")
		assert.Empty(t, stdout)
	}
}
