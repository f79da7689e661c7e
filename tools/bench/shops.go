package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const smallShopsOrders = 20

// dialWithNewKey connects to order-svc.
func (o *ours) dialWithNewKey(ctx context.Context, role voucherv1.KeyRole, shopID int64) (*grpc.ClientConn, error) {
	made, err := voucherv1.NewVoucherServiceClient(o.voucherAdmin).CreateKey(ctx,
		&voucherv1.CreateKeyRequest{Name: "Benchmark", Role: role, ShopId: shopID})
	if err != nil {
		return nil, err
	}
	return client.Dial(client.Config{Addrs: o.stack.Info().OrderAddrs, Credential: made.GetSecret()})
}

func (t *trial) managedWins(ctx context.Context) (run, error) {
	o := t.system.(*ours)
	managed, err := o.dialWithNewKey(ctx, voucherv1.KeyRole_KEY_ROLE_BACKEND, 0)
	if err := errors.Join(err, o.buyers.Close()); err != nil {
		return run{}, err
	}
	o.buyers = managed
	// Only 1,000 calls may wait for a replica to learn a new key, and the first replica to connect gets them all.
	if _, err := o.orders().ListOrders(ctx, &orderv1.ListOrdersRequest{UserId: "nobody"}); err != nil {
		return run{}, err
	}
	return t.wins(ctx)
}

// shopPage has one caller ask for the first page. The page is not full, so no walk back in time could stop early.
func (t *trial) shopPage(ctx context.Context) (run, error) {
	shopID := time.Now().UnixMicro()
	id, err := t.openOurSale(ctx, &voucherv1.Voucher{ShopId: shopID, TotalStock: smallShopsOrders})
	if err == nil {
		_, err = t.send(ctx, crowd{
			pace: load.Config{Callers: 1, Calls: smallShopsOrders}, vouchers: []int64{id}, expected: []reason.Reason{load.OK},
		})
	}
	if err != nil {
		return run{}, err
	}
	conn, err := t.system.(*ours).dialWithNewKey(ctx, voucherv1.KeyRole_KEY_ROLE_ADMIN, shopID)
	if err != nil {
		return run{}, err
	}
	defer conn.Close()
	list := func(length time.Duration) (*load.Result, error) {
		return t.drive(ctx, load.Config{Callers: 1, Duration: length}, []reason.Reason{load.OK}, func(ctx context.Context, _ int) error {
			page, err := orderv1.NewOrderServiceClient(conn).ListOrders(ctx, &orderv1.ListOrdersRequest{})
			if err == nil && len(page.GetOrders()) != smallShopsOrders {
				err = fmt.Errorf("the shop's page has %d orders", len(page.GetOrders()))
			}
			return err
		})
	}
	if _, err := list(t.warmUpTime()); err != nil {
		return run{}, fmt.Errorf("warm up: %w", err)
	}
	return t.observe(ctx, func() (*load.Result, error) { return list(t.Duration) })
}
