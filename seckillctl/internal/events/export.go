package events

import (
	"context"
	"strings"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
)

type export struct {
	filter
	sheet.Format
}

func (c *export) Run(ctx context.Context, orders service, out output.Printer) error {
	w := c.NewExport(out, "event_id", "time", "type", "actor", "order_id", "voucher_id", "user_id",
		"status", "pay_value", "currency", "pay_type", "payment_ref", "cancel_reason",
		"refund_request_id", "refund_reason",
		"refused_payment_ref", "refused_amount", "quantity", "paid_amount", "refund_id", "refund_amount", "variant_id", "variant")
	last, err := readAll(ctx, orders, c.request(), func(events []*orderv1.OrderEvent) error {
		for _, event := range c.dropEarlier(events) {
			if err := writeRow(w, event); err != nil {
				return err
			}
		}
		return nil
	})
	if err := w.End(err); err != nil {
		return err
	}
	if c.Cursor == "" {
		warnOfGap(c.Since.Proto(), last.GetCompleteTime())
	}
	output.Note("Events exported: %d. For those that follow, add --cursor=%s", w.Count, output.Text(last.GetNextCursor()))
	return nil
}

func writeRow(w *sheet.Export, e *orderv1.OrderEvent) error {
	o, refused, refusedAmount := e.GetOrder(), e.GetRefusedPayment(), ""
	if refused != nil && refused.Amount != nil {
		refusedAmount = output.Int(refused.GetAmount())
	}
	actor := e.GetActor()
	if strings.Contains(actor, " ") { // a key's name follows
		actor = w.Text(actor)
	}
	return w.Add(e, w.Text(e.GetId()), sheet.UTC(e.GetTime()), output.Enum(e.GetType()), actor,
		w.Text(output.Int(o.GetId())), output.Int(o.GetVoucherId()), w.Text(o.GetUserId()),
		output.Enum(o.GetStatus()), output.Int(o.GetPayValue()), o.GetCurrency(), output.Enum(o.GetPayType()),
		w.Text(o.GetPaymentRef()),
		output.Enum(o.GetCancelReason()), w.Text(o.GetRefundRequestId()), w.Text(o.GetRefundReason()),
		w.Text(refused.GetPaymentRef()), refusedAmount, output.Int(o.GetQuantity()), output.Int(o.GetPaidAmount()),
		w.Text(e.GetRefund().GetId()), output.IntIfAny(e.GetRefund().GetAmount()),
		output.IntIfAny(o.GetVariantId()), w.Text(o.GetTerms().GetVariantName()))
}

// readAll handles page after page until the feed ends, and returns the last. It leaves its cursor in the request.
func readAll(
	ctx context.Context, orders service, request *orderv1.ListOrderEventsRequest,
	handle func([]*orderv1.OrderEvent) error,
) (*orderv1.ListOrderEventsResponse, error) {
	for {
		page, err := orders.ListOrderEvents(ctx, request)
		if err != nil {
			return nil, err
		}
		request.Cursor = page.GetNextCursor()
		if err := handle(page.GetEvents()); err != nil || page.GetCaughtUp() {
			return page, err
		}
	}
}
