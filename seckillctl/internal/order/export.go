package order

import (
	"context"
	"iter"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/page"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
)

// All yields every order that request selects.
func All(ctx context.Context, orders orderv1.OrderServiceClient, request *orderv1.ListOrdersRequest) iter.Seq2[*orderv1.Order, error] {
	request.PageSize = page.MaxSize
	return page.Items(ctx, orders.ListOrders, request, &request.PageToken, (*orderv1.ListOrdersResponse).GetOrders)
}

type export struct {
	Voucher input.ID `required:"" placeholder:"ID" help:"The voucher whose orders to write."`
	filter
	sheet.Format
}

func (c *export) Run(ctx context.Context, parent *Command, orders service, out output.Printer) error {
	request, err := c.request(ctx, parent, orders, c.Voucher)
	if err != nil {
		return err
	}
	w := c.NewExport(out, heading...)
	for order, err := range All(ctx, orders, request) {
		if err == nil {
			err = writeRow(w, order)
		}
		if err != nil {
			return w.End(err)
		}
	}
	if w.Count == 0 {
		if err := parent.checkExists(ctx, c.Voucher); err != nil {
			return err
		}
	}
	if err := w.End(nil); err != nil {
		return err
	}
	output.Note("Orders exported: %d", w.Count)
	return nil
}

// An export leaves out redeem codes, which are as good as the goods.
var heading = []string{
	"order_id", "voucher_id", "user_id", "request_id",
	"status", "pay_value", "currency", "pay_type", "payment_ref",
	"cancel_reason", "refund_reason",
	"create_time", "pay_deadline", "pay_time", "use_time", "cancel_time", "refund_time",
	"quantity", "paid_amount", "refunded_amount", "unused_quantity", "refunded_quantity", "variant_id", "variant",
}

func writeRow(w *sheet.Export, o *orderv1.Order) error {
	return w.Add(o,
		w.Text(output.Int(o.GetId())), output.Int(o.GetVoucherId()), w.Text(o.GetUserId()), w.Text(o.GetRequestId()),
		output.Enum(o.GetStatus()), output.Int(o.GetPayValue()), o.GetCurrency(), output.Enum(o.GetPayType()),
		w.Text(o.GetPaymentRef()),
		output.Enum(o.GetCancelReason()), w.Text(o.GetRefundReason()),
		sheet.UTC(o.GetCreateTime()), sheet.UTC(o.GetPayDeadline()), sheet.UTC(o.GetPayTime()),
		sheet.UTC(o.GetUseTime()), sheet.UTC(o.GetCancelTime()), sheet.UTC(o.GetRefundTime()),
		output.Int(o.GetQuantity()), output.Int(o.GetPaidAmount()), output.Int(o.GetRefundedAmount()),
		output.Int(o.GetUnusedQuantity()), output.Int(o.GetRefundedQuantity()),
		output.IntIfAny(o.GetVariantId()), w.Text(o.GetTerms().GetVariantName()),
	)
}
