package waitlist

import (
	"context"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/internal/variant"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/order"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

type export struct {
	Voucher input.ID `required:"" placeholder:"ID" help:"The voucher whose queue to write."`
	target.Variant
	sheet.Format
}

func (c *export) Run(ctx context.Context, parent *Command, orders service, out output.Printer) error {
	variantID, err := c.Find(ctx, &parent.Deployment, int64(c.Voucher))
	if err != nil {
		return err
	}
	variants, err := parent.Variants(ctx, int64(c.Voucher))
	if err != nil {
		return err
	}
	names := map[variant.ID]string{}
	for _, v := range variants {
		names[v.GetId()] = v.GetName()
	}
	offers, err := offersOf(ctx, orders, c.Voucher, variantID)
	if err != nil {
		return err
	}
	w := c.NewExport(out, "voucher_id", "variant_id", "variant", "ticket", "rank", "user_id", "quantity", "join_time",
		"state", "order_id", "order_status", "cancel_reason")
	request := &orderv1.ListWaitlistEntriesRequest{VoucherId: int64(c.Voucher), VariantId: variantID, PageSize: page.MaxSize}
	entries := page.Items(ctx, orders.ListWaitlistEntries, request, &request.PageToken, (*orderv1.ListWaitlistEntriesResponse).GetEntries)
	for e, err := range entries {
		if offer := offers[e.GetOrderId()]; err == nil {
			err = w.Add(e, output.Int(c.Voucher), output.IntIfAny(e.GetVariantId()), w.Text(names[e.GetVariantId()]),
				output.Int(e.GetTicket()), output.IntIfAny(e.GetRank()), w.Text(e.GetUserId()), output.Int(e.GetQuantity()),
				sheet.UTC(e.GetJoinTime()), output.Enum(e.GetState()), w.Text(output.IntIfAny(e.GetOrderId())),
				output.Enum(offer.status), output.Enum(offer.cancelReason))
		}
		if err != nil {
			return w.End(err)
		}
	}
	if err := w.End(nil); err != nil {
		return err
	}
	output.Note("Entries exported: %d", w.Count)
	return nil
}

// fate is what has become of an offer.
type fate struct {
	status       orderv1.OrderStatus
	cancelReason orderv1.CancelReason
}

// offersOf returns the fates by order id.
func offersOf(ctx context.Context, orders service, voucher input.ID, variantID variant.ID) (map[int64]fate, error) {
	fates := map[int64]fate{}
	for o, err := range order.All(ctx, orders, &orderv1.ListOrdersRequest{
		VoucherId: int64(voucher), VariantId: variantID, AllUsers: true,
	}) {
		if err != nil {
			return nil, err
		}
		if o.GetOffer() != nil {
			fates[o.GetId()] = fate{o.GetStatus(), o.GetCancelReason()}
		}
	}
	return fates, nil
}
