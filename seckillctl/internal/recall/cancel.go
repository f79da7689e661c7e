package recall

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/money"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// CancelSale is `seckillctl voucher cancel`.
type CancelSale struct {
	Voucher input.ID `arg:"" help:"The voucher's id."`
	DryRun  bool     `help:"Only show what it would touch."`
	money.Sent
	input.Confirmation
	target.Request
}

// Run shows the sale, asks, and cancels it.
func (c *CancelSale) Run(
	ctx context.Context, vouchers voucherv1.VoucherServiceClient, orders orderv1.OrderServiceClient, out output.Printer,
) error {
	id := int64(c.Voucher)
	found, err := vouchers.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: id})
	if err != nil {
		return err
	}
	sale, err := orders.CancelSale(ctx, &orderv1.CancelSaleRequest{VoucherId: id, DryRun: true})
	if err != nil {
		return err
	}
	v := found.GetVoucher()
	preview := fmt.Sprintf("Voucher %d, %s, is %s.\n", id, output.Text(v.GetTitle()), output.Enum(v.GetState())) +
		describe(sale.GetStatuses(), v.GetCurrency())
	if c.DryRun {
		return out.Print(&orderv1.SaleStats{VoucherId: id, Currency: v.GetCurrency(), Statuses: sale.GetStatuses()},
			preview)
	}
	output.Note("%s", preview)
	if err := c.Confirm(ctx, "Cancel the whole sale?"); err != nil {
		return err
	}
	request := &orderv1.CancelSaleRequest{
		VoucherId: id, RequestId: c.ID(), ExpectedStatuses: confirmed(c.Confirmation, sale.GetStatuses()), AlreadySent: c.AlreadySent,
	}
	done, err := follow(ctx, func() (*orderv1.RecallProgress, error) {
		reply, err := orders.CancelSale(ctx, request)
		return reply.GetProgress(), err
	})
	if err != nil {
		return err
	}
	return out.Print(done, "The sale is cancelled. "+moneyAdvice(ctx, orders, id))
}
