//go:build kubernetes

package kubernetes

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// This comes first, since the last release needs empty databases. Its images have the tag release.
func TestTheManualsStepsUpgradeTheLastRelease(t *testing.T) {
	manifests := kubectl(t, "kustomize", *kustomization)
	kubectlWithInput(t, strings.ReplaceAll(manifests, "-svc:local", "-svc:release"), "apply", "--filename", "-")
	for _, s := range services {
		s.scale(t, 3)
		s.awaitPods(t, 3)
	}
	sale := startRush(t, viaHeadless, 30*time.Second)
	awaitSelling(t)

	t.Log("The new tag is applied in mid-sale, by mistake.")
	kubectl(t, "apply", "--kustomize", *kustomization)
	for _, s := range services {
		await(t, time.Now().Add(patience), s.name+"'s new pod has refused", func() bool {
			logs := kubectl(t, "logs", "--selector", "app.kubernetes.io/name="+s.name, "--container", "migrate", "--ignore-errors")
			return strings.Contains(logs, "migrate --change-format")
		})
	}
	sale.requireRunning(t)
	sale.requireFlawless(t)

	manual, err := os.ReadFile(*manualFile)
	require.NoError(t, err)
	steps := regexp.MustCompile(`(?m)^kubectl (?:-n seckill )?(.*)$`).FindAllStringSubmatch(string(manual), -1)
	require.NotEmpty(t, steps)
	for _, step := range steps {
		t.Log(kubectl(t, strings.Fields(strings.Replace(step[1], "deploy/kubernetes/shop", *kustomization, 1))...))
	}

	for _, s := range services {
		s.awaitPods(t, 3)
	}
	require.NotContains(t, kubectl(t, "get", "pods", "--selector", "app.kubernetes.io/name", "--output", "jsonpath={..image}"), ":release")
	kubectl(t, "create", "job", "rehearsal", "--from=cronjob/rush")
	kubectl(t, "wait", "job/rehearsal", "--for=condition=Complete", "--timeout", patience.String())
	job := kubectl(t, "create", "job", "audit", "--from", "cronjob/rush", "--dry-run=client", "--output", "json")
	job = kubectlWithInput(t, job, "patch", "--local", "--filename", "-", "--output", "json", "--patch",
		`{"spec": {"template": {"spec": {"containers": [{"name": "rush", "args": ["audit", "1"]}]}}}}`)
	kubectlWithInput(t, job, "create", "--filename", "-")
	kubectl(t, "wait", "job/audit", "--for=condition=Complete", "--timeout", patience.String())
	t.Log(kubectl(t, "logs", "job/audit"))
}
