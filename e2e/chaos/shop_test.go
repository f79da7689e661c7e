package chaos

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

var (
	phaseFlag = flag.Duration("phase", 12*time.Second, "how long the overload benchmarks measure each rate")
	scaleFlag = flag.Float64("scale", 1, "multiplies the overload benchmarks' stored orders, expiring orders and watchers")
)

const (
	callDeadline  = 10 * time.Second
	probeInterval = 100 * time.Millisecond
)

func scaled(full int) int { return int(float64(full) * *scaleFlag) }

// shop is where the overload benchmarks run: a stack with a MySQL of its own, and a sale that never runs out.
type shop struct {
	*testing.B
	stack  *harness.Stack
	orders orderv1.OrderServiceClient
	sale   int64

	users, sold, shed, failed atomic.Int64
	newestOrder               atomic.Int64
}

func newShop(b *testing.B) *shop {
	server := startMySQL(b, b.TempDir())
	require.NoError(b, server.CreateDatabase(b.Context(), "orders"))
	require.NoError(b, server.CreateDatabase(b.Context(), "vouchers"))
	return newShopOn(b, server.DSN("orders"), server.DSN("vouchers"))
}

func newShopOn(b *testing.B, orderDSN, voucherDSN string) *shop {
	s := &shop{B: b, stack: harness.Start(b, stack.Config{OrderReplicas: 2, Gateway: true, OrderDSN: orderDSN, VoucherDSN: voucherDSN})}
	s.orders = orderv1.NewOrderServiceClient(s.dial(s.stack.Info().OrderAddrs))
	s.sale = s.stack.NewVoucher(b, voucherOf(1_000_000_000, time.Hour))
	return s
}

func (s *shop) dial(addrs []string) *grpc.ClientConn {
	conn, err := client.Dial(client.Config{Addrs: addrs, Credential: s.stack.Info().Keys.Admin})
	require.NoError(s, err)
	s.Cleanup(func() { conn.Close() })
	return conn
}

func (s *shop) place(voucher int64) (*orderv1.PlaceOrderResponse, error) {
	ctx, cancel := context.WithTimeout(s.Context(), callDeadline)
	defer cancel()
	return s.orders.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{VoucherId: voucher, UserId: fmt.Sprint(s.users.Add(1)), RequestId: "1"})
}

func (s *shop) buy(ctx context.Context) {
	switch placed, err := s.place(s.sale); client.Reason(err) {
	case harness.OK:
		s.sold.Add(1)
		s.newestOrder.Store(placed.GetOrder().GetId())
	case reason.Overloaded:
		s.shed.Add(1)
		backOff(ctx, err)
	default:
		s.failed.Add(1)
	}
}

// rateDuring returns the orders stored each second while wait runs.
func (s *shop) rateDuring(wait func()) float64 {
	before, began := s.sold.Load(), time.Now()
	wait()
	return float64(s.sold.Load()-before) / time.Since(began).Seconds()
}

func (s *shop) steadyRate(length time.Duration) float64 {
	time.Sleep(length / 4)
	return s.rateDuring(func() { time.Sleep(length) })
}

// verdicts has a line for each figure that was judged. TestMain prints them together.
var verdicts strings.Builder

// judge records a figure with its target, and fails the benchmark on a miss.
func judge(b *testing.B, met bool, format string, args ...any) {
	verdict := "met "
	if !met {
		verdict = "MISS"
		b.Fail()
	}
	fmt.Fprintf(&verdicts, "%s  %-26s %s\n", verdict, strings.TrimPrefix(b.Name(), "Benchmark"), fmt.Sprintf(format, args...))
}

func (s *shop) judge(met bool, format string, args ...any) { judge(s.B, met, format, args...) }

// probe makes a call ten times a second. Its report fails the benchmark if any call failed.
func (s *shop) probe(name string, call func(context.Context) error) (report func()) {
	var (
		calls, failures int
		slowest         time.Duration
		firstFailure    error
	)
	stop := repeat(s.Context(), 1, func(context.Context) {
		ctx, cancel := context.WithTimeout(s.Context(), callDeadline)
		defer cancel()
		began := time.Now()
		calls++
		if err := call(ctx); err != nil {
			failures, firstFailure = failures+1, cmp.Or(firstFailure, err)
		}
		slowest = max(slowest, time.Since(began))
		time.Sleep(probeInterval)
	})
	return func() {
		stop()
		assert.NoError(s, firstFailure, name)
		s.judge(failures == 0, "%s: %d of %d succeeded, the slowest in %d ms; target: all", name, calls-failures,
			calls, slowest.Milliseconds())
	}
}

func (s *shop) judgeMemory(limitMiB int, replicas ...string) {
	for _, name := range replicas {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.stack.Info().Pids[name]))
		require.NoError(s, err)
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		var kib int
		_, err = fmt.Sscan(peak, &kib)
		require.NoError(s, err)
		s.judge(kib>>10 < limitMiB, "peak memory of %s: %d MiB; target: under %d", name, kib>>10, limitMiB)
	}
}
