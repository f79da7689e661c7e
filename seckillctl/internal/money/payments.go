package money

import (
	"context"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Payments groups the commands on unmatched payments.
type Payments struct {
	List   listPayments `cmd:"" help:"List unmatched payments. To accept one, run order pay with --discount or --surcharge."`
	Refuse refuse       `cmd:"" help:"Make an unmatched payment a refund."`

	output.Format
	target.Deployment `group:"Deployment"`
}

// Sent is embedded by a command that can make a refund.
type Sent struct {
	AlreadySent bool `help:"The money has gone back already, as in a chargeback, so no refund becomes due."`
}

type listPayments struct {
	scope
	target.Paging
}

func (c *listPayments) Run(ctx context.Context, orders service, out output.Printer) error {
	page, err := orders.ListUnmatchedPayments(ctx, &orderv1.ListUnmatchedPaymentsRequest{
		VoucherId: int64(c.Voucher), OrderId: int64(c.Order), ShopId: int64(c.Shop), PageSize: c.PageSize, PageToken: c.PageToken,
	})
	if err != nil {
		return err
	}
	table := output.Table{{"ORDER", "AMOUNT", "CURRENCY", "TYPE", "RECORDED", "PAYMENT"}}
	for _, p := range page.GetPayments() {
		amount := "unknown"
		if p.Amount != nil {
			amount = output.Int(p.GetAmount())
		}
		table.Row(output.Int(p.GetOrderId()), amount, p.GetCurrency(), output.Enum(p.GetPayType()), output.Time(p.GetCreateTime()),
			p.GetPaymentRef())
	}
	return out.PrintPage(page, table)
}

type refuse struct {
	Ref      string       `arg:"" help:"The payment's reference."`
	Amount   *input.Money `help:"What was paid, in minor units, if that is not what was recorded."`
	Currency string       `placeholder:"CODE" help:"Its currency, likewise."`
	Sent
}

func (c *refuse) Run(ctx context.Context, orders service, out output.Printer) error {
	reply, err := cell.Find(c.Ref, func(ref string) (*orderv1.RefusePaymentResponse, bool, error) {
		reply, err := orders.RefusePayment(ctx, &orderv1.RefusePaymentRequest{
			PaymentRef: ref, Amount: (*int64)(c.Amount), Currency: c.Currency, AlreadySent: c.AlreadySent,
		})
		return reply, client.Reason(err) != reason.NotFound, err
	})
	if err != nil {
		return err
	}
	return out.Print(reply, Describe(reply.GetRefund())+"\n")
}
