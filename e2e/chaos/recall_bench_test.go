package chaos

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

func BenchmarkOverloadByCancelledSale(b *testing.B) {
	const buyers, within = 256, 30 * time.Second
	s, orders := newShop(b), scaled(100_000)
	doomed := s.stack.FillSale(b, harness.PastSale{Orders: orders, Unpaid: orders / 5})
	ctx, stop := context.WithCancel(b.Context())
	var crowd sync.WaitGroup
	for range buyers {
		crowd.Go(func() {
			for ctx.Err() == nil {
				s.buy(ctx)
			}
		})
	}
	usual := s.steadyRate(*phaseFlag / 2)

	began := time.Now()
	beside := s.rateDuring(func() {
		testenv.Await(b, "the sweep is done", func() bool {
			reply, err := s.orders.CancelSale(ctx, &orderv1.CancelSaleRequest{VoucherId: doomed, RequestId: "storm"})
			require.NoError(b, err)
			time.Sleep(probeInterval)
			return reply.GetProgress().GetDone()
		})
	})
	swept := time.Since(began)
	testenv.Await(b, "all units are back", func() bool { return s.stack.Voucher(b, doomed).GetRemainingStock() == int64(orders) })
	fmt.Printf("\nall units were back after %.1f s; the other sale went at %.0f orders/s, and at %.0f before\n",
		time.Since(began).Seconds(), beside, usual)
	stop()
	crowd.Wait()
	require.Zero(b, s.stack.AwaitCleanAudit(b, doomed).GetLiveOrders())
	s.judge(swept <= within && s.failed.Load() == 0,
		"%d orders taken back in %.1f s, and %d purchases of another sale failed; target: within 30 s, and none",
		orders, swept.Seconds(), s.failed.Load())
}
