// Package money is the `seckillctl refund` and `seckillctl payment` commands.
package money

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

const largestPage = 1000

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

type paging struct {
	PageSize  int32  `default:"50" help:"How many to list, up to 1000."`
	PageToken string `placeholder:"TOKEN" help:"Go on from an earlier page."`
}

type filter struct {
	scope
	State input.Enum[orderv1.RefundState] `placeholder:"STATE" help:"Only due, sent or untracked ones."`
}

func (f filter) request(p paging) *orderv1.ListRefundsRequest {
	return &orderv1.ListRefundsRequest{
		VoucherId: int64(f.Voucher), OrderId: int64(f.Order), ShopId: int64(f.Shop), State: f.State.Value,
		PageSize: p.PageSize, PageToken: p.PageToken,
	}
}

// each visits every refund that the filter selects, and holds one page at a time.
func (f filter) each(ctx context.Context, orders service, visit func(*orderv1.Refund) error) error {
	for request := f.request(paging{PageSize: largestPage}); ; {
		page, err := orders.ListRefunds(ctx, request)
		if err != nil {
			return err
		}
		for _, r := range page.GetRefunds() {
			if err := visit(r); err != nil {
				return err
			}
		}
		request.PageToken = page.GetNextPageToken()
		if request.PageToken == "" {
			return nil
		}
	}
}

type listRefunds struct {
	filter
	paging
}

func (c *listRefunds) Run(ctx context.Context, orders service, out output.Printer) error {
	page, err := orders.ListRefunds(ctx, c.request(c.paging))
	if err != nil {
		return err
	}
	table := output.Table{{"ID", "STATE", "AMOUNT", "CURRENCY", "UNITS", "ORIGIN", "SINCE", "PAYMENT"}}
	for _, r := range page.GetRefunds() {
		table.Row(r.GetId(), output.Enum(r.GetState()), output.Int(r.GetAmount()), r.GetCurrency(), output.Int(r.GetQuantity()),
			output.Enum(r.GetOrigin()), output.Time(r.GetCreateTime()), r.GetPaymentRef())
	}
	return out.PrintPage(page, table)
}

type export struct {
	filter
	sheet.Format
}

func (c *export) Run(ctx context.Context, orders service, out output.Printer) error {
	w := c.NewWriter(out, "refund_id", "order_id", "voucher_id", "payment_ref", "amount", "currency", "quantity", "origin", "state",
		"provider_ref", "create_time", "sent_time")
	count := 0
	err := c.each(ctx, orders, func(r *orderv1.Refund) error {
		count++
		if out.JSON {
			return out.Print(r, "")
		}
		return w.Row(w.Text(r.GetId()), w.Text(output.Int(r.GetOrderId())), output.Int(r.GetVoucherId()), w.Text(r.GetPaymentRef()),
			output.Int(r.GetAmount()), r.GetCurrency(), output.Int(r.GetQuantity()), output.Enum(r.GetOrigin()), output.Enum(r.GetState()),
			w.Text(r.GetProviderRef()), sheet.UTC(r.GetCreateTime()), sheet.UTC(r.GetSentTime()))
	})
	if err == nil && !out.JSON {
		err = w.Flush()
	}
	if err != nil {
		return fmt.Errorf("the export is incomplete: %w", err)
	}
	output.Note("Refunds exported: %d", count)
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
