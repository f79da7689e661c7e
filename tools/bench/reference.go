package bench

import (
	"context"
	"crypto/rand"
	"fmt"

	"google.golang.org/grpc"

	"github.com/seckill/seckill/pkg/client"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/tools/textbook"
)

// reference is the lab's pair of services, using one of its techniques.
type reference struct {
	pair   *textbook.Pair
	buyers *grpc.ClientConn
}

func (b *testbed) startReference(ctx context.Context, technique textbook.Technique, dbs databases) (*reference, error) {
	pair, err := textbook.Start(ctx, textbook.Config{
		Program: b.program, Dir: b.logDir(), Technique: technique, Replicas: b.sizes.OrderReplicas,
		OrderDSN: b.mysql.DSN(dbs.orders), VoucherDSN: b.mysql.DSN(dbs.vouchers), RedisAddrs: []string{b.redis.Addr()},
	})
	if err != nil {
		return nil, err
	}
	// Nothing checks this key. It makes a call cost the load generator what one of ours does.
	buyers, err := client.Dial(client.Config{Addrs: pair.OrderAddrs(), Credential: "backend-" + rand.Text()})
	if err != nil {
		pair.Stop()
		return nil, err
	}
	return &reference{pair, buyers}, nil
}

func (r *reference) orders() orderv1.OrderServiceClient {
	return orderv1.NewOrderServiceClient(r.buyers)
}

func (r *reference) pids() map[string]int {
	pids := map[string]int{"voucher-svc-1": r.pair.Voucher.Pid()}
	for i, replica := range r.pair.Orders {
		pids[fmt.Sprint("order-svc-", i+1)] = replica.Pid()
	}
	return pids
}

func (r *reference) openSale(ctx context.Context, stock int64) (int64, error) {
	return r.pair.CreateVoucher(ctx, stock)
}

func (*reference) awaitSettled(context.Context) error { return nil }

func (r *reference) audit(ctx context.Context, s sale) (int64, error) {
	buyers, err := r.pair.Buyers(ctx, s.voucherID)
	if err != nil {
		return 0, err
	}
	orders := int64(len(buyers))
	remaining, err := r.pair.RemainingStock(ctx, s.voucherID)
	if err == nil && remaining+orders != s.stock {
		err = fmt.Errorf("voucher %d had %d units, and now has %d and %d orders", s.voucherID,
			s.stock, remaining, orders)
	}
	return orders, err
}

func (r *reference) stop() {
	_ = r.buyers.Close()
	r.pair.Stop()
}
