package waitlist

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/variant"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/order"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

const largestPage = 1000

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
	table, count := c.NewWriter(out, "voucher_id", "variant_id", "variant", "ticket", "rank", "user_id", "quantity", "join_time",
		"state", "order_id", "order_status", "cancel_reason"), 0
	request := &orderv1.ListWaitlistEntriesRequest{VoucherId: int64(c.Voucher), VariantId: variantID, PageSize: largestPage}
	for more := true; more; more = request.PageToken != "" {
		page, err := orders.ListWaitlistEntries(ctx, request)
		for _, e := range page.GetEntries() {
			if offer := offers[e.GetOrderId()]; err == nil && out.JSON {
				err = out.Print(e, "")
			} else if err == nil {
				err = table.Row(output.Int(c.Voucher), output.IntIfAny(e.GetVariantId()), table.Text(names[e.GetVariantId()]),
					output.Int(e.GetTicket()), output.IntIfAny(e.GetRank()), table.Text(e.GetUserId()), output.Int(e.GetQuantity()),
					sheet.UTC(e.GetJoinTime()), output.Enum(e.GetState()), table.Text(output.IntIfAny(e.GetOrderId())),
					output.Enum(offer.status), output.Enum(offer.cancelReason))
			}
		}
		if err != nil {
			return fmt.Errorf("the export is incomplete: %w", err)
		}
		count, request.PageToken = count+len(page.GetEntries()), page.GetNextPageToken()
	}
	if !out.JSON {
		if err := table.Flush(); err != nil {
			return fmt.Errorf("the export is incomplete: %w", err)
		}
	}
	output.Note("Entries exported: %d", count)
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
