package order

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

type requestRefund struct {
	subject
	Reason string `placeholder:"TEXT" help:"Why the buyer wants it."`
	target.Request
}

func (c *requestRefund) Run(ctx context.Context, orders service, out output.Printer) error {
	reply, err := orders.RequestRefund(ctx, &orderv1.RequestRefundRequest{
		OrderId: int64(c.Order), Reason: c.Reason, RequestId: c.ID(),
	})
	if err != nil {
		return c.Advise(err)
	}
	return printOrder(out, reply.GetOrder())
}

type issueRefund struct {
	subject
	Reason string `placeholder:"TEXT" help:"Why, such as a chargeback."`
	target.Request
}

func (c *issueRefund) Run(ctx context.Context, orders service, out output.Printer) error {
	reply, err := orders.RefundOrder(ctx, &orderv1.RefundOrderRequest{
		OrderId: int64(c.Order), Reason: c.Reason, RequestId: c.ID(),
	})
	if err != nil {
		return c.Advise(err)
	}
	return printOrder(out, reply.GetOrder())
}

type (
	approveRefund struct{ decision }
	denyRefund    struct{ decision }
)

func (c *approveRefund) Run(ctx context.Context, orders service, out output.Printer) error {
	return c.resolve(ctx, orders, out, orderv1.RefundDecision_REFUND_DECISION_APPROVE)
}

func (c *denyRefund) Run(ctx context.Context, orders service, out output.Printer) error {
	return c.resolve(ctx, orders, out, orderv1.RefundDecision_REFUND_DECISION_DENY)
}

type decision struct {
	subject
	RequestID string `placeholder:"ID" help:"The refund request to decide. By default, the order's latest."`
}

func (d decision) resolve(
	ctx context.Context, orders service, out output.Printer, verdict orderv1.RefundDecision,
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
		OrderId: int64(d.Order), RequestId: d.RequestID, Decision: verdict,
	})
	if err != nil {
		return err
	}
	return printOrder(out, reply.GetOrder())
}
