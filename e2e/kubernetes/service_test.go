//go:build kubernetes

package kubernetes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/scrape"
)

// service is one of the two Deployments.
type service struct {
	name        string
	metricsPort int
	// saleMethod is the RPC that a purchase makes on it.
	saleMethod string
}

var (
	voucherSvc = service{name: "voucher-svc", metricsPort: 9051, saleMethod: "DecrementStock"}
	orderSvc   = service{name: "order-svc", metricsPort: 9061, saleMethod: "PlaceOrder"}
	services   = []service{voucherSvc, orderSvc}
)

// scale sets the number of replicas, and pins the autoscaler there until the next deploy.
func (s service) scale(t *testing.T, replicas int) {
	t.Helper()
	bounds := fmt.Sprintf(`{"spec": {"minReplicas": %d, "maxReplicas": %[1]d}}`, replicas)
	kubectl(t, "patch", "horizontalpodautoscaler", s.name, "--patch", bounds)
	kubectl(t, "scale", "deployment", s.name, "--replicas", strconv.Itoa(replicas))
}

func (s service) pods(t *testing.T) []string {
	t.Helper()
	return strings.Fields(kubectl(t, "get", "pods", "--selector", "app.kubernetes.io/name="+s.name,
		"--output", "jsonpath={.items[*].metadata.name}"))
}

// awaitPods waits until the rollout is over and the pods that it replaced have gone.
func (s service) awaitPods(t *testing.T, count int) {
	t.Helper()
	kubectl(t, "rollout", "status", "deployment", s.name, "--timeout", patience.String())
	await(t, time.Now().Add(patience), fmt.Sprintf("%s has %d pods", s.name, count), func() bool {
		return len(s.pods(t)) == count
	})
}

// sales returns how many purchase calls the pod has answered with OK.
func (s service) sales(t *testing.T, pod string) float64 {
	t.Helper()
	metrics := kubectl(t, "get", "--raw",
		fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:%d/proxy/metrics", namespace, pod, s.metricsPort))
	count, err := scrape.Of("seckill_calls_total", `code="OK"`,
		fmt.Sprintf("method=%q", s.saleMethod)).SumIn(strings.TrimSpace(metrics) + "\n")
	require.NoError(t, err)
	return count
}

// awaitTraffic waits until each of the service's pods has made a sale, counting from now.
func (s service) awaitTraffic(t *testing.T, deadline time.Time) {
	t.Helper()
	idle := s.pods(t)
	before := map[string]float64{}
	for _, pod := range idle {
		before[pod] = s.sales(t, pod)
	}
	await(t, deadline, "every pod of "+s.name+" takes traffic", func() bool {
		idle = slices.DeleteFunc(idle, func(pod string) bool { return s.sales(t, pod) > before[pod] })
		return len(idle) == 0
	})
}
