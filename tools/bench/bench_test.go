package bench

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
)

func program(t *testing.T) string { return filepath.Join(testenv.ToolDir(t), "seckillctl") }

func newTestbed(t *testing.T) *testbed {
	bed, err := openTestbed(t.Context(), program(t), sizes{OrderReplicas: 1, VoucherReplicas: 1}, false)
	require.NoError(t, err)
	t.Cleanup(func() { bed.close(false) })
	return bed
}

// bench runs the real command in dir, which is also its place for temporary files.
func bench(t *testing.T, dir, words string) (stdout, stderr string, err error) {
	var notes bytes.Buffer
	cmd := exec.Command(program(t), strings.Fields("bench "+words)...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "TMPDIR="+dir), &notes
	printed, err := cmd.Output()
	return string(printed), notes.String(), err
}

func TestCommandMeasuresSavesAndRedraws(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	saved, notes, err := bench(t, dir, "wins --runs 1 --duration 100ms --callers 4 --order-replicas 1 --pprof --json")
	require.NoError(t, err, notes)
	assert.Contains(t, notes, "/debug/pprof/")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left, "temporary files")

	var r report
	require.NoError(t, json.Unmarshal([]byte(saved), &r))
	assert.Equal(t, "1", r.Machine.MySQLSettings["innodb_flush_log_at_trx_commit"])
	require.Len(t, r.Workloads, 1)
	assert.Len(t, r.Workloads[0].Verdicts, 2)
	require.Len(t, r.Workloads[0].Systems, 4)
	for _, s := range r.Workloads[0].Systems {
		assert.Positive(t, s.Runs[0].Outcomes[load.OK], s.Name)
		assert.Positive(t, s.Figures[p99].Median, s.Name)
		for _, process := range []string{"order-svc-1", "voucher-svc-1", "mysql", "redis", "load"} {
			assert.Positive(t, s.Processes[process].PeakMiB, "%s of %s", process, s.Name)
		}
	}

	require.NoError(t, os.WriteFile(filepath.Join(dir, "saved.json"), []byte(saved), 0o600))
	text, notes, err := bench(t, dir, "--from saved.json --chart chart.svg")
	require.NoError(t, err, notes)
	assert.Regexp(t, `wins +calls/s ≥ 15× textbook +[\d.]+× +(met|MISSED)`, text)
	chart, err := os.ReadFile(filepath.Join(dir, "chart.svg"))
	require.NoError(t, err)
	assert.Contains(t, chartTexts(t, chart), "redis-lua")
}

func writeScript(t *testing.T, path, body string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	// A fork by a parallel test would inherit the open file, and make it too busy to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

func TestBaselineTakesTurnsWithOurs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, service := range []string{"order-svc", "voucher-svc"} {
		writeScript(t, filepath.Join(dir, "old", service), fmt.Sprintf(
			`[ "$1" = --version ] && exec echo %[1]s v0.7; echo %[1]s >> started; exec '%[2]s/%[1]s' "$@"`, service, testenv.ToolDir(t)))
	}
	saved, notes, err := bench(t, dir,
		"payments --baseline old --only-ours --runs 2 --duration 100ms --callers 2 --max-payment-rate 5000 --order-replicas 1 --json")
	require.NoError(t, err, notes)
	assert.Regexp(t, `(?s)1 of 2: seckill.*1 of 2: baseline.*2 of 2: baseline.*2 of 2: seckill`, notes)
	started, err := os.ReadFile(filepath.Join(dir, "started"))
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("voucher-svc\norder-svc\n", 2), string(started))

	var r report
	require.NoError(t, json.Unmarshal([]byte(saved), &r))
	assert.Regexp(t, `baseline, v0\.7, .*\n.*\n +payments( +[\d.]+( \(\S+\))?){4}\n`, r.String())
	assert.Regexp(t, `payments +calls/s ≥ 1× baseline +[\d.]+×`, r.String())
	assert.Contains(t, chartTexts(t, []byte(drawChart(r))), "The baseline is Seckill v0.7.")
}

func TestEventWorkloadsWaitForEveryEvent(t *testing.T) {
	t.Parallel()
	printed, notes, err := bench(t, t.TempDir(), "feed webhook --runs 1 --duration 100ms --callers 2 --order-replicas 1")
	require.NoError(t, err, notes)
	assert.Regexp(t, `feed +event p99 ms ≤ 1,?000 +[1-9]`, printed)
	assert.Regexp(t, `webhook +events/s ≥ 2,?000 +[1-9]`, printed)
}

func TestHTTPWorkloadsGoThroughTheGateway(t *testing.T) {
	t.Parallel()
	saved, notes, err := bench(t, t.TempDir(),
		"http-wins http-reads http-streams waiting-pages --runs 1 --duration 100ms --callers 2 --streams 4 --order-replicas 1 --json")
	require.NoError(t, err, notes)
	var r report
	require.NoError(t, json.Unmarshal([]byte(saved), &r))
	require.Len(t, r.Workloads, 4)
	for _, w := range r.Workloads {
		assert.Positive(t, w.Verdicts[0].Measured, w.Name)
		assert.Positive(t, w.Systems[0].Processes[gatewayProcess].PeakMiB, w.Name)
	}
}

func TestResultWithoutRatiosLoads(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"workloads": [{"name": "alone", "shown": ["p50_ms"], "systems": [
		{"name": "seckill", "figures": {"p50_ms": {"median": 6, "min": 5, "max": 7}}}, {"name": "textbook"}],
		"verdicts": [{"target": "p50 ms ≤ 1.3× textbook", "measured": 1.25, "ratio": true, "met": true}]}]}`), 0o600))
	var text strings.Builder
	require.NoError(t, (&Command{From: path}).Run(t.Context(), &text))
	assert.Regexp(t, `(?s)seckill +6 \(5-7\).*1\.25× +met`, text.String())
	assert.NotContains(t, text.String(), "÷")
}

func chartTexts(t *testing.T, svg []byte) []string {
	var chart struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal(svg, &chart))
	return chart.Texts
}

func TestMistakes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "other.json"), []byte(`{"id": "1"}`), 0o600))
	writeScript(t, filepath.Join(dir, "half", "order-svc"), "echo order-svc v1")
	writeScript(t, filepath.Join(dir, "wrong", "order-svc"), "echo voucher-svc v1")
	for words, want := range map[string]string{
		"--baseline nowhere":                "nowhere: no such file or directory",
		"--baseline other.json":             "is not a directory",
		"--baseline .":                      "needs a working order-svc",
		"--baseline half":                   "needs a working voucher-svc",
		"--baseline wrong":                  "is not order-svc",
		"--baseline half --from other.json": "takes no --baseline",
		"--max-payment-rate 0":              "--max-payment-rate must be from 1",
		"winz":                              `there is no workload "winz"`,
		"--runs 0":                          "--runs must be from 1 to 100",
		"--stored-orders 1500":              "a multiple of 1000",
		"memory --soak 0":                   "needs a --soak above 0",
		"--from other.json":                 "is not a result of",
		"--chart no/chart.svg":              "--chart: ",
	} {
		_, stderr, err := bench(t, dir, words)
		assert.Error(t, err, words)
		assert.Contains(t, stderr, want)
		assert.NotContains(t, stderr, "Starting", words)
	}
}

// testVoid is part of TestCounts, whose services it borrows.
func (s counted) testVoid(t *testing.T) {
	ctx := t.Context()
	fresh := s.newTrial(sizes{})
	ids, err := fresh.openSales(ctx, 1, 2)
	require.NoError(t, err)
	buyers := crowd{pace: load.Config{Callers: 1, Calls: 2}, vouchers: ids, expected: []reason.Reason{load.OK}}
	_, err = fresh.send(ctx, buyers)
	require.NoError(t, err)
	require.NoError(t, fresh.audit(ctx))

	_, err = fresh.send(ctx, buyers)
	assert.ErrorContains(t, err, "2 of 2 calls ended SOLD_OUT")

	fresh.confirmed.Add(1)
	assert.ErrorContains(t, fresh.audit(ctx), "2 orders are stored, but 3 calls ended OK")

	_, err = s.bed.mysqlClient.ExecContext(ctx, "UPDATE "+s.databases.vouchers+".vouchers SET remaining_stock = 1 WHERE id = ?", ids[0])
	require.NoError(t, err)
	assert.ErrorContains(t, fresh.audit(ctx), "failed its audit")
}

func TestVoidWorkloadFailsTheCommand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "void.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"workloads": [{"name": "wins", "shown": ["p50_ms"], "void": "audit"}]}`), 0o600))
	assert.EqualError(t, (&Command{From: path}).Run(t.Context(), io.Discard), "wins is void: audit")
}

func TestTargetsAreJudgedOnMedians(t *testing.T) {
	measured := func(rates ...float64) (runs []run) {
		for _, rate := range rates {
			runs = append(runs, run{Figures: map[figure]float64{callsPerSecond: rate, p50: 0}})
		}
		return runs
	}
	ours, theirs := measured(900, 100, 300), measured(90, 5, 60) // the ratio of their medians is 5
	systems := []series{summarize("ours", ours), {Name: "theirs", Ratios: ratios(ours, theirs)}}
	assert.Equal(t, spread{Median: 300, Min: 100, Max: 900}, systems[0].Figures[callsPerSecond])
	assert.Equal(t, map[figure]spread{callsPerSecond: {Median: 10, Min: 5, Max: 20}}, systems[1].Ratios)

	for g, met := range map[goal]bool{
		{callsPerSecond, atLeast, 10, "theirs"}: true,
		{callsPerSecond, atLeast, 11, "theirs"}: false,
		{callsPerSecond, atMost, 300, ""}:       true,
		{callsPerSecond, atMost, 299, ""}:       false,
	} {
		v, judged := g.judge(systems)
		assert.True(t, judged, g)
		assert.Equal(t, met, v.Met, g)
	}
	_, judged := goal{callsPerSecond, atLeast, 1, "absent"}.judge(systems)
	assert.False(t, judged)
}

func TestGrowthIsMeasuredFromATenthOfTheUsers(t *testing.T) {
	at := func(calls int64, replica float64) sample {
		return sample{Calls: calls, ResidentMiB: map[string]float64{"order-svc-1": replica, "mysql": 900}}
	}
	r := run{
		Figures:   map[figure]float64{},
		Processes: map[string]usage{"order-svc-1": {PeakMiB: 80}, "mysql": {PeakMiB: 900}},
		samples:   []sample{at(0, 10), at(100, 40), at(500, 80), at(1000, 70)},
	}
	r.addMemoryOverTime()
	assert.Equal(t, map[figure]float64{replicaGrowth: 2}, r.Figures)
}

func TestChartKeepsTextAsText(t *testing.T) {
	svg := drawChart(report{Workloads: []result{{Title: "<b> & \x1b", Shown: []figure{p50}, Systems: []series{{Name: "seckill"}}}}})
	assert.Contains(t, chartTexts(t, []byte(svg)), `<b> & \x1b`)
}
