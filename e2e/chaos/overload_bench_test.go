package chaos

import (
	"context"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

var callersFlag = flag.Int("callers", 20_000, "the size of the overload benchmark's crowd")

const (
	peakCallers = 1024
	memoryMiB   = 400
)

var everyReplica = []string{"order-svc-1", "order-svc-2", "voucher-svc-1"}

func BenchmarkOverloadByBuyers(b *testing.B) {
	s := newShop(b)
	unpaid := make(chan int64, 2**phaseFlag/probeInterval)
	for len(unpaid) < cap(unpaid) {
		placed, err := s.place(s.sale)
		require.NoError(b, err)
		unpaid <- placed.GetOrder().GetId()
	}
	defer repeat(b.Context(), peakCallers, s.buy)()
	peak := s.steadyRate(*phaseFlag)

	defer repeat(b.Context(), *callersFlag-peakCallers, s.buy)()
	// The shop's payments and the platform's probes come on connections of their own.
	till := orderv1.NewOrderServiceClient(s.dial(s.stack.Info().OrderAddrs))
	prober := grpc_health_v1.NewHealthClient(s.dial(s.stack.Info().OrderAddrs))
	reportPayments := s.probe("payments", func(ctx context.Context) error {
		id := <-unpaid
		unpaid <- id
		_, err := till.PayOrder(ctx, &orderv1.PayOrderRequest{
			OrderId: id, PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: fmt.Sprint(id),
		})
		return err
	})
	reportHealth := s.probe("health checks", func(ctx context.Context) error {
		_, err := prober.Check(ctx, &grpc_health_v1.HealthCheckRequest{})
		return err
	})
	overloaded := s.steadyRate(*phaseFlag)

	fmt.Printf("\n%d callers: %.0f orders/s\n%d callers: %.0f orders/s, %.0f%% of that; %d calls shed, %d failed\n",
		peakCallers, peak, *callersFlag, overloaded, 100*overloaded/peak, s.shed.Load(), s.failed.Load())
	reportPayments()
	reportHealth()
	s.judgeMemory(memoryMiB, everyReplica...)
	s.judge(overloaded > 0.7*peak, "the sale's rate under %d callers: %.0f%%; target: over 70%%", *callersFlag, 100*overloaded/peak)
}

// With as many callers on unknown vouchers as on the sale, the sale's share is half.
func BenchmarkOverloadByUnknownVouchers(b *testing.B) {
	const callers, fairShare = peakCallers / 2, 0.5
	s := newShop(b)
	defer repeat(b.Context(), callers, s.buy)()
	alone := s.steadyRate(*phaseFlag)

	var asked, notFound atomic.Int64
	stopFlood := repeat(b.Context(), callers, func(context.Context) {
		if _, err := s.place(s.sale + asked.Add(1)); client.Reason(err) == reason.NotFound {
			notFound.Add(1)
		}
	})
	began := time.Now()
	beside := s.rateDuring(func() {
		for asked.Load() < int64(*callsFlag) {
			time.Sleep(probeInterval)
		}
	})
	stopFlood()

	fmt.Printf("\n%d calls for distinct unknown vouchers from %d callers in %.0f s; %d got NOT_FOUND\n",
		asked.Load(), callers, time.Since(began).Seconds(), notFound.Load())
	fmt.Printf("a sale with %d callers: %.0f orders/s alone, %.0f beside them (%.0f%%); %d calls failed\n",
		callers, alone, beside, 100*beside/alone, s.failed.Load())
	s.judgeMemory(memoryMiB, everyReplica...)
	s.judge(beside >= fairShare*alone, "the sale's rate beside unknown vouchers: %.0f%%; target: at least 50%%", 100*beside/alone)
}
