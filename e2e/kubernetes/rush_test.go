//go:build kubernetes

package kubernetes

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The two ways to reach order-svc.
const (
	viaHeadless  = "dns:///order-svc-headless:50061"
	viaClusterIP = "order-svc:50061"
)

const (
	buyersPerSecond = 75
	clicks          = 2
)

// rush is a `seckillctl rush` that runs as a Job. There is a unit for every
// buyer, so both services have work until its end.
type rush struct {
	job    string
	buyers int
	// earliestEnd is when it would end had its pod started at once.
	earliestEnd time.Time
}

// report is what the scenarios read of `seckillctl rush --json`.
type report struct {
	FailedCalls  int            `json:"failed_calls"`
	Outcomes     map[string]int `json:"outcomes"`
	PromisesKept bool           `json:"promises_kept"`
}

var reportLine = regexp.MustCompile(`(?m)^\{.*\}$`)

// startRush starts the deployment's own rehearsal, with the documented retry policy.
func startRush(t *testing.T, orderAddr string, length time.Duration) rush {
	t.Helper()
	length += *extend
	r := rush{
		job:         "rush-" + strings.ToLower(rand.Text()[:8]),
		buyers:      buyersPerSecond * int(length.Seconds()),
		earliestEnd: time.Now().Add(length),
	}
	args, err := json.Marshal([]string{
		"rush", "--json", "--retry", "--order-addrs", orderAddr,
		"--users", strconv.Itoa(r.buyers), "--stock", strconv.Itoa(r.buyers),
		"--clicks", strconv.Itoa(clicks), "--rate", strconv.Itoa(buyersPerSecond * clicks),
	})
	require.NoError(t, err)
	patch := fmt.Sprintf(`{"spec": {"template": {"spec": {"containers": [{"name": "rush", "args": %s}]}}}}`, args)

	job := kubectl(t, "create", "job", r.job, "--from", "cronjob/rush", "--dry-run=client", "--output", "json")
	job = kubectlWithInput(t, job, "patch", "--local", "--filename", "-", "--patch", patch, "--output", "json")
	kubectlWithInput(t, job, "create", "--filename", "-")
	t.Cleanup(func() {
		t.Logf("rush through %s:\n%s", orderAddr, kubectl(t, "logs", "job/"+r.job, "--ignore-errors"))
		kubectl(t, "delete", "job", r.job, "--cascade=foreground")
	})
	return r
}

// requireRunning shows that whatever the test has done so far happened in mid-sale.
func (r rush) requireRunning(t *testing.T) {
	t.Helper()
	require.True(t, time.Now().Before(r.earliestEnd), "the rush may have ended first: lengthen it with -extend")
}

// requireCleanAudit waits for the end. Stock, ledger, orders and replies must then agree.
func (r rush) requireCleanAudit(t *testing.T) report {
	t.Helper()
	await(t, r.earliestEnd.Add(patience), r.job+" has ended", func() bool {
		return kubectl(t, "get", "job", r.job, "--output", "jsonpath={.status.succeeded}{.status.failed}") != ""
	})
	var result report
	require.NoError(t, json.Unmarshal([]byte(reportLine.FindString(kubectl(t, "logs", "job/"+r.job))), &result))
	require.True(t, result.PromisesKept, "the audit is not clean")
	return result
}

// requireFlawless also demands that no call failed and every buyer got a unit.
func (r rush) requireFlawless(t *testing.T) {
	t.Helper()
	result := r.requireCleanAudit(t)
	require.Zero(t, result.FailedCalls, "failed calls")
	require.Equal(t, r.buyers, result.Outcomes["OK"], "buyers with an order")
}
