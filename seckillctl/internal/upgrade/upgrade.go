// Package upgrade is the `seckillctl upgrade` command.
package upgrade

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// timeout replaces --timeout, because every order is read.
const timeout = 6 * time.Hour

// Command groups the steps of an upgrade.
type Command struct {
	Complete complete `cmd:"" help:"Record that the last replica of an older release has gone, and count its orders."`

	output.Format
	target.Deployment `group:"Deployment"`
}

type complete struct{}

func (complete) Run(ctx context.Context, orders orderv1.OrderServiceClient, out output.Printer) error {
	reply, err := Complete(ctx, orders)
	if err != nil {
		return err
	}
	since := output.Time(reply.GetCompleteTime())
	if reply.GetCompleteTime().GetSeconds() == 0 {
		since = "the first order"
	}
	return out.Print(reply, output.Table{
		{"Feed complete since", since},
		{"Sales counted", output.Int(reply.GetSalesCounted())},
		{"Sales corrected", output.Int(reply.GetSalesCorrected())},
	}.String())
}

// Complete has order-svc count every order.
func Complete(ctx context.Context, orders orderv1.OrderServiceClient) (*orderv1.CompleteUpgradeResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return orders.CompleteUpgrade(ctx, &orderv1.CompleteUpgradeRequest{})
}
