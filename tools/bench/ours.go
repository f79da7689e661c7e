package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	// saleLength outlasts any benchmark, so that no sale ends and no order expires during one.
	saleLength    = 7 * 24 * time.Hour
	settleTimeout = time.Minute
	pollInterval  = 20 * time.Millisecond
	price         = 500
)

// ours is the real services, with their default settings.
type ours struct {
	stack                            *stack.Stack
	databases                        databases
	buyers, orderAdmin, voucherAdmin *grpc.ClientConn
}

func (b *testbed) startOurs(ctx context.Context, c contender, dbs databases, orderArgs ...string) (*ours, error) {
	var args []string
	if b.pprof {
		args = []string{"--pprof"}
	}
	running, err := stack.Start(ctx, stack.Config{
		Dir: b.logDir(), BinDir: cmp.Or(c.binDir, filepath.Dir(b.program)), FreePorts: true,
		OrderReplicas: b.sizes.OrderReplicas, VoucherReplicas: b.sizes.VoucherReplicas,
		OrderArgs: append(orderArgs, args...), VoucherArgs: args,
		Gateway: c.hasGateway, GatewayArgs: args,
		OrderDSN: b.mysql.DSN(dbs.orders), VoucherDSN: b.mysql.DSN(dbs.vouchers), RedisAddr: b.redis.Addr(),
	})
	if err != nil {
		return nil, err
	}
	info := running.Info()
	if c.hasGateway && info.GatewayAddr == "" {
		running.Stop()
		return nil, errors.New("gateway-svc is not beside seckillctl")
	}
	o := &ours{stack: running, databases: dbs}
	var failed [3]error
	o.buyers, failed[0] = client.Dial(client.Config{Addrs: info.OrderAddrs, Credential: info.Keys.Backend})
	o.orderAdmin, failed[1] = client.Dial(client.Config{Addrs: info.OrderAddrs, Credential: info.Keys.Admin})
	o.voucherAdmin, failed[2] = client.Dial(client.Config{Addrs: info.VoucherAddrs, Credential: info.Keys.Admin})
	if err := errors.Join(failed[:]...); err != nil {
		running.Stop()
		return nil, err
	}
	if b.pprof {
		announce(info)
	}
	return o, nil
}

func announce(info stack.Info) {
	for i, addr := range info.OrderMetricsAddrs {
		output.Note("  order-svc-%d    http://%s/debug/pprof/", i+1, addr)
	}
	for i, addr := range info.VoucherMetricsAddrs {
		output.Note("  voucher-svc-%d  http://%s/debug/pprof/", i+1, addr)
	}
	if info.GatewayAddr != "" {
		output.Note("  gateway-svc-1  http://%s/debug/pprof/", info.GatewayMetricsAddr)
	}
	output.Note("  orders         %s\n  vouchers       %s", info.OrderDSN, info.VoucherDSN)
}

func (o *ours) orders() orderv1.OrderServiceClient { return orderv1.NewOrderServiceClient(o.buyers) }

func (o *ours) pids() map[string]int { return o.stack.Info().Pids }

func (o *ours) openSale(ctx context.Context, stock int64) (int64, error) {
	return o.create(ctx, &voucherv1.Voucher{TotalStock: stock})
}

// create fills in what all the benchmark's vouchers have in common.
func (o *ours) create(ctx context.Context, v *voucherv1.Voucher) (int64, error) {
	v.Title, v.PayValue, v.Currency = "Benchmark", price, "USD"
	v.EndTime, v.PaymentWindow = timestamppb.New(time.Now().Add(saleLength)), durationpb.New(saleLength)
	created, err := voucherv1.NewVoucherServiceClient(o.voucherAdmin).CreateVoucher(ctx,
		&voucherv1.CreateVoucherRequest{Voucher: v})
	return created.GetVoucher().GetId(), err
}

func (o *ours) awaitSettled(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	for {
		unsettled, err := o.databases.unsettledVouchers(ctx)
		if err == nil && unsettled == 0 {
			return nil
		}
		if err := errors.Join(err, pause(ctx, pollInterval)); err != nil {
			return fmt.Errorf("wait for the reconciler: %w", err)
		}
	}
}

func (o *ours) audit(ctx context.Context, s sale) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, protocol.LongCall)
	defer cancel()
	reply, err := orderv1.NewOrderServiceClient(o.orderAdmin).AuditVoucher(ctx,
		&orderv1.AuditVoucherRequest{VoucherId: s.voucherID})
	if err != nil {
		return 0, err
	}
	found := reply.GetAudit()
	if problems := found.GetDiscrepancies(); len(problems) > 0 {
		return 0, fmt.Errorf("voucher %d failed its audit: %s", s.voucherID, problems[0].GetDetail())
	}
	return found.GetLiveOrders(), nil
}

func (o *ours) stop() {
	_ = errors.Join(o.buyers.Close(), o.orderAdmin.Close(), o.voucherAdmin.Close())
	o.stack.Stop()
}
