// Package money is the `seckillctl refund`, `payment` and `statement` commands.
package money

import (
	"context"
	"fmt"
	"iter"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/page"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Refunds groups the commands on refunds.
type Refunds struct {
	List    listRefunds `cmd:"" help:"List refunds, oldest first."`
	Export  export      `cmd:"" help:"Write refunds as CSV."`
	Confirm confirm     `cmd:"" help:"Record that refunds have been sent."`

	output.Format
	target.Deployment `group:"Deployment"`
}

type service = orderv1.OrderServiceClient

// scope is the flags that both lists share.
type scope struct {
	Voucher input.ID `placeholder:"ID" help:"Only this voucher's."`
	Order   input.ID `placeholder:"ID" help:"Only this order's."`
	Shop    input.ID `placeholder:"ID" help:"Only this shop's."`
}

type filter struct {
	scope
	State input.Enum[orderv1.RefundState] `placeholder:"STATE" help:"Only due, sent or untracked ones."`
}

func (f filter) request(p target.Paging) *orderv1.ListRefundsRequest {
	return &orderv1.ListRefundsRequest{
		VoucherId: int64(f.Voucher), OrderId: int64(f.Order), ShopId: int64(f.Shop), State: f.State.Value,
		PageSize: p.PageSize, PageToken: p.PageToken,
	}
}

// all yields every refund that the filter selects.
func (f filter) all(ctx context.Context, orders service) iter.Seq2[*orderv1.Refund, error] {
	request := f.request(target.Paging{PageSize: page.MaxSize})
	return page.Items(ctx, orders.ListRefunds, request, &request.PageToken, (*orderv1.ListRefundsResponse).GetRefunds)
}

type listRefunds struct {
	filter
	target.Paging
}

func (c *listRefunds) Run(ctx context.Context, orders service, out output.Printer) error {
	reply, err := orders.ListRefunds(ctx, c.request(c.Paging))
	if err != nil {
		return err
	}
	table := output.Table{{"ID", "STATE", "AMOUNT", "CURRENCY", "UNITS", "ORIGIN", "SINCE", "PAYMENT"}}
	for _, r := range reply.GetRefunds() {
		table.Row(r.GetId(), output.Enum(r.GetState()), output.Int(r.GetAmount()), r.GetCurrency(), output.Int(r.GetQuantity()),
			output.Enum(r.GetOrigin()), output.Time(r.GetCreateTime()), r.GetPaymentRef())
	}
	return out.PrintPage(reply, table)
}

type export struct {
	filter
	sheet.Format
}

func (c *export) Run(ctx context.Context, orders service, out output.Printer) error {
	w := c.NewExport(out, "refund_id", "order_id", "voucher_id", "payment_ref", "amount", "currency", "quantity", "origin", "state",
		"provider_ref", "create_time", "sent_time")
	for r, err := range c.all(ctx, orders) {
		if err == nil {
			err = w.Add(r, w.Text(r.GetId()), w.Text(output.Int(r.GetOrderId())), output.Int(r.GetVoucherId()), w.Text(r.GetPaymentRef()),
				output.Int(r.GetAmount()), r.GetCurrency(), output.Int(r.GetQuantity()), output.Enum(r.GetOrigin()),
				output.Enum(r.GetState()), w.Text(r.GetProviderRef()), sheet.UTC(r.GetCreateTime()), sheet.UTC(r.GetSentTime()))
		}
		if err != nil {
			return w.End(err)
		}
	}
	if err := w.End(nil); err != nil {
		return err
	}
	output.Note("Refunds exported: %d", w.Count)
	return nil
}

// Describe says what a command has made due.
func Describe(r *orderv1.Refund) string {
	if r == nil {
		return "Nothing is owed."
	}
	sum := output.Money(r.GetAmount(), r.GetCurrency())
	if r.GetState() == orderv1.RefundState_REFUND_STATE_SENT {
		return fmt.Sprintf("Refund %s, of %s, is recorded as sent.", r.GetId(), sum)
	}
	return fmt.Sprintf("Send %s back to payment %s, with %s as the idempotency key. Then run: seckillctl refund confirm %[3]s",
		sum, output.Text(r.GetPaymentRef()), r.GetId())
}
