package local

import (
	"context"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/upgrade"
)

// completeUpgrade need not ask: the directory's lock shows that no older replica runs.
func completeUpgrade(ctx context.Context, info stack.Info) error {
	conn, err := client.Dial(client.Config{Addrs: info.OrderAddrs, Credential: info.Keys.Admin, Retry: true})
	if err != nil {
		return err
	}
	defer conn.Close()
	orders := orderv1.NewOrderServiceClient(conn)
	page, err := orders.ListOrderEvents(ctx, &orderv1.ListOrderEventsRequest{PageSize: 1})
	if err != nil || page.GetCompleteTime() != nil {
		return output.Explain(err)
	}
	output.Note("Counting the orders of an older release ...")
	_, err = upgrade.Complete(ctx, orders)
	return output.Explain(err)
}
