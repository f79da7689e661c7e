package order

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/money"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

type requestRefund struct {
	subject
	Reason   string `placeholder:"TEXT" help:"Why the buyer wants it."`
	Quantity *int32 `placeholder:"N" help:"How many of the unused units. By default, all."`
	target.Request
}

func (c *requestRefund) Run(ctx context.Context, orders service, out output.Printer) error {
	quantity, err := someUnits(c.Quantity)
	if err != nil {
		return err
	}
	reply, err := orders.RequestRefund(ctx, &orderv1.RequestRefundRequest{
		OrderId: int64(c.Order), Reason: c.Reason, RequestId: c.ID(), Quantity: quantity,
	})
	if err != nil {
		return c.Advise(err)
	}
	return printOrder(out, reply.GetOrder())
}

// someUnits refuses a --quantity of 0, which the API would read as all.
func someUnits(flag *int32) (int32, error) {
	switch {
	case flag == nil:
		return 0, nil
	case *flag == 0:
		return 0, errors.New("--quantity must be at least 1; leave it out for all")
	}
	return *flag, nil
}

type issueRefund struct {
	subject
	Reason      string       `placeholder:"TEXT" help:"Why, such as a chargeback."`
	Quantity    *int32       `placeholder:"N" help:"How many units, unused ones first; 0 for money alone. By default, all that are left."`
	Amount      *input.Money `help:"The sum, in minor units; it needs --quantity. By default, those units' share."`
	KeepOffSale bool         `help:"Do not sell the units again, as for goods that were shipped."`
	money.Sent
	target.Request
}

func (c *issueRefund) Run(ctx context.Context, orders service, out output.Printer) error {
	reply, err := orders.RefundOrder(ctx, &orderv1.RefundOrderRequest{
		OrderId: int64(c.Order), Reason: c.Reason, RequestId: c.ID(),
		Quantity: c.Quantity, Amount: (*int64)(c.Amount), KeepOffSale: c.KeepOffSale, AlreadySent: c.AlreadySent,
	})
	if err != nil {
		return c.Advise(err)
	}
	output.Note("%s", money.Describe(reply.GetRefund()))
	return printOrder(out, reply.GetOrder())
}

type (
	approveRefund struct {
		decision
		money.Sent
	}
	denyRefund struct{ decision }
)

func (c *approveRefund) Run(ctx context.Context, orders service, out output.Printer) error {
	return c.resolve(ctx, orders, out, orderv1.RefundDecision_REFUND_DECISION_APPROVE, c.AlreadySent)
}

func (c *denyRefund) Run(ctx context.Context, orders service, out output.Printer) error {
	return c.resolve(ctx, orders, out, orderv1.RefundDecision_REFUND_DECISION_DENY, false)
}

type decision struct {
	subject
	RequestID string `placeholder:"ID" help:"The refund request to decide. By default, the order's latest."`
}

func (d decision) resolve(
	ctx context.Context, orders service, out output.Printer, verdict orderv1.RefundDecision, alreadySent bool,
) error {
	if d.RequestID == "" {
		current, err := orders.GetOrder(ctx, &orderv1.GetOrderRequest{OrderId: int64(d.Order)})
		if err != nil {
			return err
		}
		d.RequestID = current.GetOrder().GetRefundRequestId()
		if d.RequestID == "" {
			return fmt.Errorf("nobody has asked for a refund of order %d; see `seckillctl order refund request`",
				d.Order)
		}
	}
	reply, err := orders.ResolveRefund(ctx, &orderv1.ResolveRefundRequest{
		OrderId: int64(d.Order), RequestId: d.RequestID, Decision: verdict, AlreadySent: alreadySent,
	})
	if err != nil {
		return err
	}
	if verdict == orderv1.RefundDecision_REFUND_DECISION_APPROVE {
		output.Note("%s", money.Describe(reply.GetRefund()))
	}
	return printOrder(out, reply.GetOrder())
}
