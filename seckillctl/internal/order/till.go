package order

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/money"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// idOrCode names an order in either way.
type idOrCode struct {
	Order input.ID `arg:"" optional:"" help:"The order's id, unless a flag names it."`
	Code  string   `aliases:"redeem-code" placeholder:"CODE" help:"The order's redeem code. Case, spaces and punctuation do not matter."`
}

type get struct {
	idOrCode
	Ref string `aliases:"payment-ref" placeholder:"TEXT" help:"The payment that paid it."`
}

func (c *get) Run(ctx context.Context, orders service, out output.Printer) error {
	if *c == (get{}) {
		return errors.New("give the order's id, its --code or its payment's --ref")
	}
	reply, err := cell.Find(c.Ref, func(ref string) (*orderv1.GetOrderResponse, bool, error) {
		reply, err := orders.GetOrder(ctx, &orderv1.GetOrderRequest{
			OrderId: int64(c.Order), RedeemCode: c.Code, PaymentRef: ref,
		})
		return reply, client.Reason(err) != reason.NotFound, err
	})
	if err != nil {
		return err
	}
	table := describe(reply.GetOrder())
	table.Field("Valid from", output.Time(reply.GetRedeemBeginTime()))
	table.Field("Valid until", output.Time(reply.GetRedeemEndTime()))
	return out.Print(reply.GetOrder(), table.String())
}

type redeem struct {
	idOrCode
	Shop     input.ID `placeholder:"ID" help:"Refuse another shop's order."`
	Voucher  input.ID `placeholder:"ID" help:"Refuse an order of another voucher."`
	Quantity *int32   `placeholder:"N" help:"How many units. By default all, while none is used or refunded."`
	target.Request
}

func (c *redeem) Run(ctx context.Context, orders service, out output.Printer) error {
	if c.idOrCode == (idOrCode{}) {
		return errors.New("give the order's id, or its --code")
	}
	quantity, err := someUnits(c.Quantity)
	if err != nil {
		return err
	}
	reply, err := orders.RedeemOrder(ctx, &orderv1.RedeemOrderRequest{
		OrderId: int64(c.Order), RedeemCode: c.Code, RequestId: c.ID(), ShopId: int64(c.Shop),
		VoucherId: int64(c.Voucher), Quantity: quantity,
	})
	if err != nil {
		return c.Advise(err)
	}
	if reply.GetRepeated() {
		output.Warn("this request had redeemed the order already; hand out nothing twice")
	}
	return printOrder(out, reply.GetOrder())
}

type undoRedeem struct {
	subject
	RequestID string `placeholder:"ID" help:"The redemption to undo. By default, the order's latest."`
	money.Sent
}

func (c *undoRedeem) Run(ctx context.Context, orders service, out output.Printer) error {
	if c.RequestID == "" {
		current, err := orders.GetOrder(ctx, &orderv1.GetOrderRequest{OrderId: int64(c.Order)})
		if err != nil {
			return err
		}
		c.RequestID = current.GetOrder().GetRedeemRequestId()
		if c.RequestID == "" {
			return fmt.Errorf("order %d is %s, and has no redemption to undo", c.Order,
				output.Enum(current.GetOrder().GetStatus()))
		}
	}
	reply, err := orders.UndoRedeem(ctx, &orderv1.UndoRedeemRequest{
		OrderId: int64(c.Order), RequestId: c.RequestID, AlreadySent: c.AlreadySent,
	})
	if err != nil {
		return err
	}
	if reply.GetRefund() != nil {
		output.Note("%s", money.Describe(reply.GetRefund()))
	}
	return printOrder(out, reply.GetOrder())
}
