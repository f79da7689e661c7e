package order

import (
	"context"
	"fmt"
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
)

const largestPage = 1000

// All yields every order that request selects, and holds one page at a time.
// An error is the last thing that it yields.
func All(
	ctx context.Context, orders orderv1.OrderServiceClient, request *orderv1.ListOrdersRequest,
) iter.Seq2[*orderv1.Order, error] {
	return func(yield func(*orderv1.Order, error) bool) {
		next := proto.CloneOf(request)
		next.PageSize = largestPage
		for {
			page, err := orders.ListOrders(ctx, next)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, order := range page.GetOrders() {
				if !yield(order, nil) {
					return
				}
			}
			next.PageToken = page.GetNextPageToken()
			if next.PageToken == "" {
				return
			}
		}
	}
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
	table := c.NewWriter(out, heading...)
	write, finish := func(order *orderv1.Order) error { return writeRow(table, order) }, table.Flush
	if out.JSON {
		write, finish = func(order *orderv1.Order) error { return out.Print(order, "") }, func() error { return nil }
	}

	count := 0
	for order, err := range All(ctx, orders, request) {
		if err == nil {
			err = write(order)
		}
		if err != nil {
			return fmt.Errorf("the export is incomplete: %w", err)
		}
		count++
	}
	if count == 0 {
		if err := parent.checkExists(ctx, c.Voucher); err != nil {
			return err
		}
	}
	if err := finish(); err != nil {
		return fmt.Errorf("the export is incomplete: %w", err)
	}
	output.Note("Orders exported: %d", count)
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

func writeRow(w *sheet.Writer, o *orderv1.Order) error {
	return w.Row(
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
