package heartbeat

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const (
	// maxSkew is how far the clock that checks deadlines may be from the one that sets them.
	// deploy/monitoring has it too.
	maxSkew = 2 * time.Second
	// skewShownFor keeps a replica that has lost the job's lease from reporting a skew that has been mended.
	skewShownFor = 30 * time.Second
)

type measurement struct {
	skew time.Duration
	at   time.Time
}

var latest atomic.Pointer[measurement]

var _ = promauto.NewGaugeFunc(prometheus.GaugeOpts{
	Name: "seckill_clock_skew_seconds",
	Help: "How far the order database's clock is ahead of the voucher database's, at least. " +
		"0 on a replica that has not measured it lately.",
}, func() float64 {
	if m := latest.Load(); m != nil && time.Since(m.at) < skewShownFor {
		return m.skew.Seconds()
	}
	return 0
})

// checkClocks takes readings that were made in this order, within elapsed. Slowness is never taken for skew.
func checkClocks(orderNow, voucherNow time.Time, elapsed time.Duration) error {
	skew, direction := orderNow.Sub(voucherNow), "ahead of"
	if skew < 0 {
		skew, direction = min(skew+elapsed, 0), "behind"
	}
	latest.Store(&measurement{skew, time.Now()})
	if skew.Abs() <= maxSkew {
		return nil
	}
	return fmt.Errorf(
		"the order database's clock is %v %s the voucher database's, so offers and expiry have stopped; set both right",
		skew.Abs().Round(time.Second), direction)
}
