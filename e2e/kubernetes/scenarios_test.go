//go:build kubernetes

package kubernetes

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// dnsCacheTime is how long clusters commonly keep an answer.
const dnsCacheTime = 30 * time.Second

func TestRollingRestartFailsNoCall(t *testing.T) {
	deploy(t)
	rushes := []rush{
		startRush(t, viaHeadless, 2*time.Minute),
		startRush(t, viaClusterIP, 2*time.Minute),
	}
	awaitSelling(t)

	old := append(voucherSvc.pods(t), orderSvc.pods(t)...)
	kubectl(t, "rollout", "restart", "deployment", voucherSvc.name, orderSvc.name)
	for _, s := range services {
		s.awaitPods(t, 3)
		for _, pod := range s.pods(t) {
			require.NotContains(t, old, pod)
		}
	}

	for _, sale := range rushes {
		sale.requireRunning(t)
	}
	for _, sale := range rushes {
		sale.requireFlawless(t)
	}
}

// New voucher-svc pods must be found by order-svc, and new order-svc pods by a
// client that stays connected throughout.
func TestNewPodsTakeTrafficWithinAMinute(t *testing.T) {
	for _, s := range services {
		t.Run(s.name, func(t *testing.T) {
			deploy(t)
			s.scale(t, 1)
			s.awaitPods(t, 1)
			// While a DNS cache lists a pod that has gone, clients keep resolving, and
			// would find the new pods by luck. No event tells of the cache's expiry.
			time.Sleep(dnsCacheTime + 10*time.Second)
			sale := startRush(t, viaHeadless, 75*time.Second)
			awaitSelling(t)

			scaled := time.Now()
			s.scale(t, 3)
			s.awaitPods(t, 3)
			s.awaitTraffic(t, scaled.Add(time.Minute))
			t.Logf("all 3 pods had taken traffic %s after scaling", time.Since(scaled).Round(time.Second))

			sale.requireFlawless(t)
		})
	}
}

func TestForcedDeletionLosesNothing(t *testing.T) {
	deploy(t)
	sale := startRush(t, viaHeadless, 45*time.Second)
	awaitSelling(t)

	kubectl(t, "delete", "pods", voucherSvc.pods(t)[0], orderSvc.pods(t)[0], "--force", "--grace-period", "0")
	sale.requireRunning(t)
	for _, s := range services {
		s.awaitPods(t, 3)
	}

	sale.requireCleanAudit(t)
}

// awaitSelling waits until a rush has reached every pod.
func awaitSelling(t *testing.T) {
	t.Helper()
	for _, s := range services {
		s.awaitTraffic(t, time.Now().Add(time.Minute))
	}
}
