package chaos

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var (
	callersFlag = flag.Int("callers", 20_000, "the size of the overload benchmark's crowd")
	phaseFlag   = flag.Duration("phase", 12*time.Second, "how long the overload benchmarks measure each rate")
)

const (
	peakCallers   = 1024
	memoryMiB     = 400
	callDeadline  = 10 * time.Second
	probeInterval = 100 * time.Millisecond
)

// shop is a plain stack, without proxies or triggers, and a sale that never runs out.
type shop struct {
	*testing.B
	info   stack.Info
	orders orderv1.OrderServiceClient
	sale   int64

	users, sold, shed, failed atomic.Int64
}

func newShop(b *testing.B) *shop {
	running, err := stack.Start(b.Context(), stack.Config{Dir: b.TempDir(), BinDir: testenv.BinDir(b), OrderReplicas: 2, FreePorts: true})
	require.NoError(b, err)
	b.Cleanup(running.Stop)
	s := &shop{B: b, info: running.Info()}
	s.orders = orderv1.NewOrderServiceClient(s.dial(s.info.OrderAddrs))
	created, err := voucherv1.NewVoucherServiceClient(s.dial(s.info.VoucherAddrs)).CreateVoucher(b.Context(),
		&voucherv1.CreateVoucherRequest{Voucher: voucherOf(1_000_000_000, time.Hour)}, grpc.WaitForReady(true))
	require.NoError(b, err)
	s.sale = created.GetVoucher().GetId()
	return s
}

func (s *shop) dial(addrs []string) *grpc.ClientConn {
	conn, err := client.Dial(client.Config{Addrs: addrs, Credential: s.info.Keys.Admin})
	require.NoError(s, err)
	s.Cleanup(func() { conn.Close() })
	return conn
}

func (s *shop) place(voucher int64) (*orderv1.PlaceOrderResponse, error) {
	ctx, cancel := context.WithTimeout(s.Context(), callDeadline)
	defer cancel()
	return s.orders.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{VoucherId: voucher, UserId: fmt.Sprint(s.users.Add(1)), RequestId: "1"})
}

// buy honours RetryInfo, with some jitter.
func (s *shop) buy() {
	switch _, err := s.place(s.sale); client.Reason(err) {
	case "":
		s.sold.Add(1)
	case reason.Overloaded:
		s.shed.Add(1)
		time.Sleep(client.RetryDelay(err) + rand.N(client.RetryDelay(err)))
	default:
		s.failed.Add(1)
	}
}

// repeat keeps callers goroutines at work until stop.
func repeat(callers int, work func()) (stop func()) {
	var (
		stopped atomic.Bool
		all     sync.WaitGroup
	)
	for range callers {
		all.Go(func() {
			for !stopped.Load() {
				work()
			}
		})
	}
	return func() { stopped.Store(true); all.Wait() }
}

// rateDuring returns the orders stored each second while wait runs.
func (s *shop) rateDuring(wait func()) float64 {
	before, began := s.sold.Load(), time.Now()
	wait()
	return float64(s.sold.Load()-before) / time.Since(began).Seconds()
}

func (s *shop) steadyRate() float64 {
	time.Sleep(*phaseFlag / 4)
	return s.rateDuring(func() { time.Sleep(*phaseFlag) })
}

// probe makes a call ten times a second. Its report fails the benchmark if any call failed.
func (s *shop) probe(name string, call func(context.Context) error) (report func()) {
	var (
		calls, failures int
		slowest         time.Duration
	)
	stop := repeat(1, func() {
		ctx, cancel := context.WithTimeout(s.Context(), callDeadline)
		defer cancel()
		began := time.Now()
		if calls++; !assert.NoError(s, call(ctx), name) {
			failures++
		}
		slowest = max(slowest, time.Since(began))
		time.Sleep(probeInterval)
	})
	return func() {
		stop()
		fmt.Printf("%s: %d of %d succeeded, the slowest in %d ms\n", name, calls-failures, calls, slowest.Milliseconds())
	}
}

func (s *shop) reportMemory() {
	for _, name := range []string{"order-svc-1", "order-svc-2", "voucher-svc-1"} {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.info.Pids[name]))
		require.NoError(s, err)
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		var kib int
		_, err = fmt.Sscan(peak, &kib)
		require.NoError(s, err)
		fmt.Printf("peak memory of %s: %d MiB\n", name, kib>>10)
		assert.Less(s, kib>>10, memoryMiB, name)
	}
}

func BenchmarkOverloadByBuyers(b *testing.B) {
	s := newShop(b)
	unpaid := make(chan int64, 2**phaseFlag/probeInterval)
	for len(unpaid) < cap(unpaid) {
		placed, err := s.place(s.sale)
		require.NoError(b, err)
		unpaid <- placed.GetOrder().GetId()
	}
	defer repeat(peakCallers, s.buy)()
	peak := s.steadyRate()

	defer repeat(*callersFlag-peakCallers, s.buy)()
	// The shop's payments and the platform's probes come on connections of their own.
	till, prober := orderv1.NewOrderServiceClient(s.dial(s.info.OrderAddrs)), grpc_health_v1.NewHealthClient(s.dial(s.info.OrderAddrs))
	reportPayments := s.probe("payments", func(ctx context.Context) error {
		id := <-unpaid
		unpaid <- id
		_, err := till.PayOrder(ctx, &orderv1.PayOrderRequest{OrderId: id, PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: fmt.Sprint(id)})
		return err
	})
	reportHealth := s.probe("health checks", func(ctx context.Context) error {
		_, err := prober.Check(ctx, &grpc_health_v1.HealthCheckRequest{})
		return err
	})
	overloaded := s.steadyRate()

	fmt.Printf("\n%d callers: %.0f orders/s\n%d callers: %.0f orders/s, %.0f%% of that; %d calls shed, %d failed\n",
		peakCallers, peak, *callersFlag, overloaded, 100*overloaded/peak, s.shed.Load(), s.failed.Load())
	reportPayments()
	reportHealth()
	s.reportMemory()
	assert.Greater(b, overloaded, 0.7*peak)
}

// With as many callers on unknown vouchers as on the sale, the sale's share is half.
func BenchmarkOverloadByUnknownVouchers(b *testing.B) {
	const callers, fairShare = peakCallers / 2, 0.5
	s := newShop(b)
	defer repeat(callers, s.buy)()
	alone := s.steadyRate()

	var asked, notFound atomic.Int64
	stopFlood := repeat(callers, func() {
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
	s.reportMemory()
	assert.GreaterOrEqual(b, beside, fairShare*alone)
}
