package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

func TestAnUpgradeFromTheLastReleaseFailsNoCall(t *testing.T) {
	t.Parallel()
	release, today := testenv.ReleaseBinDir(t), testenv.BinDir(t)
	for name, replicas := range map[string][]string{
		"one service after the other": {"voucher-svc-1", "voucher-svc-2", "order-svc-1", "order-svc-2"},
		"both at once, as Kubernetes": {"order-svc-1", "voucher-svc-1", "order-svc-2", "voucher-svc-2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRollout(t, release)
			closeSale := r.openSale()
			r.awaitTradeEverywhere()

			r.migrate(today)
			r.restart("voucher-svc-2") // The release still starts, on today's schema.
			r.restart("order-svc-2")

			r.install(today)
			for _, replica := range replicas {
				r.restart(replica)
				log := r.Log(t, replica)
				require.NotContains(t, log[strings.LastIndex(log, "listening"):], "release (commit", "%s is not today's", replica)
			}
			r.run(filepath.Join(today, "seckillctl"), "upgrade", "complete", "--dir", r.dir)
			r.awaitTradeEverywhere()
			closeSale()

			assert.True(t, r.AwaitTrueStats(t, r.sale).GetComplete())
			audit := r.AwaitCleanAudit(t, r.sale)
			assert.Equal(t, r.paid.Load(), audit.GetLiveOrders())
			assert.Equal(t, r.cancelled.Load(), audit.GetDeadOrders())
			r.run(filepath.Join(release, "seckillctl"), "audit", fmt.Sprint(r.sale), "--dir", r.dir)
		})
	}
}

// rollout is a stack with a sale, whose replicas start from whichever build was installed last.
type rollout struct {
	*harness.Stack
	t                    *testing.T
	dir, installed       string
	voucherDSN, orderDSN string

	sale            int64
	paid, cancelled atomic.Int64
}

func startRollout(t *testing.T, build string) *rollout {
	r := &rollout{t: t, dir: t.TempDir(), installed: filepath.Join(t.TempDir(), "bin"), voucherDSN: testenv.Database(t), orderDSN: testenv.Database(t)}
	r.install(build)
	r.migrate(build)
	asDeployed := []string{"--no-migrate"}
	r.Stack = harness.Start(t, stack.Config{
		Dir: r.dir, BinDir: r.installed, VoucherReplicas: 2, OrderReplicas: 2,
		VoucherDSN: r.voucherDSN, OrderDSN: r.orderDSN, VoucherArgs: asDeployed, OrderArgs: asDeployed,
	})
	require.Contains(t, r.Log(t, "order-svc-1"), "release (commit")
	r.sale = r.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1_000_000})
	return r
}

func (r *rollout) install(build string) {
	require.NoError(r.t, os.RemoveAll(r.installed))
	require.NoError(r.t, os.Symlink(build, r.installed))
}

func (r *rollout) migrate(build string) {
	r.run(filepath.Join(build, "voucher-svc"), "migrate", "--mysql-dsn", r.voucherDSN)
	r.run(filepath.Join(build, "order-svc"), "migrate", "--mysql-dsn", r.orderDSN)
}

func (r *rollout) run(program string, args ...string) {
	output, err := exec.CommandContext(r.t.Context(), program, args...).CombinedOutput()
	require.NoError(r.t, err, "%s", output)
}

func (r *rollout) restart(replica string) {
	old := r.Info().Pids[replica]
	require.NoError(r.t, r.Signal(replica, syscall.SIGTERM))
	harness.Await(r.t, replica+" serves again", func() bool { return r.Info().Pids[replica] != old })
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
				harness.Await(r.t, method+" succeeds at "+addr, func() bool { return successes() > before || r.t.Failed() })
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
		time.Sleep(10 * time.Millisecond) // leaves the machine to the other tests
	})
}

// trade buys twice, pays for one order and cancels the other. Each call may reach another build than the last.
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
