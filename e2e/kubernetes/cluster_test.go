//go:build kubernetes

package kubernetes

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	kubeconfig    = flag.String("kubeconfig", "", "the kubeconfig `file` of the cluster to disturb")
	kubeContext   = flag.String("context", "", "the `name` of its context")
	kustomization = flag.String("kustomization", "", "the overlay `directory` to apply")
	manualFile    = flag.String("manual", "../../docs/guides/upgrading.md", "the `file` whose kubectl lines upgrade the last release")
	extend        = flag.Duration("extend", 0, "how much longer each rush runs, for a slow cluster")
)

const (
	namespace = "seckill"
	// patience bounds the waits that are no promise of ours, such as a rollout.
	patience = 5 * time.Minute
)

func TestMain(m *testing.M) {
	flag.Parse()
	// An empty value would make kubectl use whichever cluster is current.
	if *kubeconfig == "" || *kubeContext == "" || *kustomization == "" {
		fmt.Fprintln(os.Stderr, "These tests delete pods. Name their target with -kubeconfig, -context and -kustomization.")
		os.Exit(2)
	}
	m.Run()
}

// kubectl runs a command against the named cluster and returns its output.
func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return kubectlWithInput(t, "", args...)
}

func kubectlWithInput(t *testing.T, input string, args ...string) string {
	t.Helper()
	target := []string{"--kubeconfig", *kubeconfig, "--context", *kubeContext, "--namespace", namespace}
	var stderr bytes.Buffer
	cmd := exec.Command("kubectl", append(target, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "kubectl %s: %s", strings.Join(args, " "), &stderr)
	return string(output)
}

// deploy applies the overlay and waits until both services have three pods.
func deploy(t *testing.T) {
	t.Helper()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(kubectl(t, "get", "pods", "--output", "wide"))
			t.Log(kubectl(t, "get", "events", "--field-selector", "type=Warning"))
			t.Log(kubectl(t, "logs", "--selector", "app.kubernetes.io/name", "--all-containers", "--prefix", "--ignore-errors"))
		}
	})
	kubectl(t, "apply", "--kustomize", *kustomization)
	for _, s := range services {
		s.scale(t, 3)
	}
	for _, s := range services {
		s.awaitPods(t, 3)
	}
}

// await polls on the test's own goroutine, so that the condition may use require.
func await(t *testing.T, deadline time.Time, what string, condition func() bool) {
	t.Helper()
	for range time.Tick(time.Second) {
		require.True(t, time.Now().Before(deadline), "out of time waiting until %s", what)
		if condition() {
			return
		}
	}
}
