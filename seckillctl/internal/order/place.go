package order

import (
	"context"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

type place struct {
	Voucher  input.ID          `required:"" placeholder:"ID" help:"The voucher to buy."`
	User     string            `placeholder:"USER" help:"The buyer. A buyer's own token needs none."`
	Quantity int32             `default:"1" help:"Units to buy, all or none."`
	Metadata map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"A pair of the shop's own; repeat the flag for more."`
	target.Variant
	target.Request
}

func (c *place) Run(ctx context.Context, parent *Command, orders service, out output.Printer) error {
	variantID, err := c.Find(ctx, &parent.Deployment, int64(c.Voucher))
	if err != nil {
		return err
	}
	reply, err := orders.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{
		VoucherId: int64(c.Voucher), VariantId: variantID, UserId: c.User, Quantity: c.Quantity, RequestId: c.ID(), Metadata: c.Metadata,
	})
	if err != nil {
		return c.Advise(err)
	}
	return printOrder(out, reply.GetOrder())
}

type cancel struct{ subject }

func (c *cancel) Run(ctx context.Context, orders service, out output.Printer) error {
	reply, err := orders.CancelOrder(ctx, &orderv1.CancelOrderRequest{OrderId: int64(c.Order)})
	if err != nil {
		return err
	}
	return printOrder(out, reply.GetOrder())
}
