package audit

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// gate holds each audit at its first read, and then ends it.
type gate struct {
	Orders
	entered atomic.Int64
	open    chan struct{}
}

func (g *gate) LastSequence(context.Context, int64) (int64, error) {
	g.entered.Add(1)
	<-g.open
	return 0, order.ErrNoVoucher
}

func TestAuditsShareQueueAndAreShed(t *testing.T) {
	for name, c := range map[string]struct {
		callers, vouchers, atOnce, inAll, shed int64
	}{
		"those who ask during a voucher's audit share its next": {callers: 64, vouchers: 1, atOnce: 1, inAll: 2},
		"vouchers wait their turn": {
			callers: 300, vouchers: 300, atOnce: maxRunning, inAll: maxAdmitted, shed: 300 - maxAdmitted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				orders := &gate{open: make(chan struct{})}
				audit := Auditor{Orders: orders}.Queued()
				var shed atomic.Int64
				for caller := range c.callers {
					go func() {
						if _, err := audit(t.Context(), caller%c.vouchers); reason.Of(err) == reason.Overloaded {
							shed.Add(1)
						}
					}()
					synctest.Wait()
				}
				assert.Equal(t, []int64{c.atOnce, c.shed}, []int64{orders.entered.Load(), shed.Load()})
				close(orders.open)
				synctest.Wait()
				assert.Equal(t, c.inAll, orders.entered.Load())
			})
		})
	}
}
