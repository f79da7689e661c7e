package e2e

import (
	"context"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestARollingRestartFailsNoCall(t *testing.T) {
	t.Parallel()
	config := stack.Config{VoucherReplicas: 2, OrderReplicas: 2, VoucherDSN: testenv.Database(t), OrderDSN: testenv.Database(t)}
	config.VoucherArgs, config.OrderArgs = []string{"--no-migrate"}, []string{"--no-migrate"} // as deployed
	migrate := func() {
		require.NoError(t, harness.Launch(t, "voucher-svc migrate", "SECKILL_MYSQL_DSN="+config.VoucherDSN).AwaitExit(t))
		require.NoError(t, harness.Launch(t, "order-svc migrate", "SECKILL_MYSQL_DSN="+config.OrderDSN).AwaitExit(t))
	}
	migrate()
	r := &rollout{Stack: harness.Start(t, config), t: t}
	r.sale = r.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1_000_000})
	closeSale := r.openSale()
	r.awaitTradeEverywhere()

	migrate() // as each new pod does
	for _, replica := range []string{"order-svc-1", "voucher-svc-1", "order-svc-2", "voucher-svc-2"} {
		r.restart(replica)
	}
	closeSale()

	assert.True(t, r.AwaitTrueStats(t, r.sale).GetComplete())
	audit := r.AwaitCleanAudit(t, r.sale)
	assert.Equal(t, r.paid.Load(), audit.GetLiveOrders())
	assert.Equal(t, r.cancelled.Load(), audit.GetDeadOrders())
}

// rollout is a stack with a sale, whose replicas are restarted in turn.
type rollout struct {
	*harness.Stack
	t               *testing.T
	sale            int64
	paid, cancelled atomic.Int64
}

func (r *rollout) restart(replica string) {
	old := r.Info().Pids[replica]
	require.NoError(r.t, r.Signal(replica, syscall.SIGTERM))
	testenv.Await(r.t, replica+" serves again", func() bool { return r.Info().Pids[replica] != old })
	r.awaitTradeEverywhere()
}

// awaitTradeEverywhere keeps a retry from hiding a replica on which nothing succeeds.
func (r *rollout) awaitTradeEverywhere() {
	await := func(addrs []string, methods ...string) {
		for _, addr := range addrs {
			for _, method := range methods {
				successes := func() float64 {
					return harness.Metric(r.t, []string{addr}, "seckill_calls_total", `code="OK"`, `method="`+method+`"`)
				}
				before := successes()
				testenv.Await(r.t, method+" succeeds at "+addr, func() bool { return successes() > before || r.t.Failed() })
			}
		}
	}
	await(r.Info().VoucherMetricsAddrs, "DecrementStock", "RestoreStock")
	await(r.Info().OrderMetricsAddrs, "PlaceOrder", "PayOrder", "CancelOrder")
}

// openSale has buyers call as the docs advise: balanced over the replicas, with the retry policy and nothing more.
func (r *rollout) openSale() (closeSale func()) {
	const buyers = 4
	conn := must(client.Dial(client.Config{Addrs: r.Info().OrderAddrs, Credential: r.Info().Keys.Backend, Retry: true}))(r.t)
	r.t.Cleanup(func() { conn.Close() })
	shop := harness.NewClient([]*grpc.ClientConn{conn}, nil)
	return inBackground(r.t, buyers, func() {
		if !r.t.Failed() {
			assert.NoError(r.t, r.trade(shop))
		}
		time.Sleep(100 * time.Millisecond) // leaves the machine to the other tests
	})
}

// trade buys twice, pays for one order and cancels the other.
func (r *rollout) trade(shop harness.Client) error {
	ctx := context.WithoutCancel(r.t.Context())
	keeper := harness.Unique("user")
	kept, err := shop.Place(ctx, r.sale, keeper, "click")
	if err != nil {
		return err
	}
	retried, err := shop.Place(ctx, r.sale, keeper, "click")
	if err != nil {
		return err
	}
	assert.Equal(r.t, kept.GetId(), retried.GetId())
	if _, err := shop.Pay(ctx, kept.GetId(), harness.Unique("payment")); err != nil {
		return err
	}
	r.paid.Add(1)

	dropped, err := shop.Place(ctx, r.sale, harness.Unique("user"), "click")
	if err != nil {
		return err
	}
	if _, err := shop.Cancel(ctx, dropped.GetId()); err != nil {
		return err
	}
	r.cancelled.Add(1)
	return nil
}
