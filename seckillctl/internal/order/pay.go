package order

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/money"
)

type pay struct {
	subject
	Ref       string                      `required:"" aliases:"payment-ref" placeholder:"TEXT" help:"The shop's reference for the payment."`
	Type      input.Enum[orderv1.PayType] `required:"" aliases:"pay-type" placeholder:"TYPE" help:"How it was paid: balance, alipay, wechat, card or other."`
	Amount    *input.Money                `help:"What was paid, in minor units. It must be the price, less --discount, plus --surcharge."`
	Discount  input.Money                 `placeholder:"AMOUNT" help:"What the shop took off, as for a coupon."`
	Surcharge input.Money                 `placeholder:"AMOUNT" help:"What the shop added, as for shipping."`
	Currency  string                      `placeholder:"CODE" help:"If given, it must be the order's."`
	User      string                      `placeholder:"USER" help:"Who paid. If given, it must be the order's user."`
	Reacquire bool                        `help:"If the order has expired, buy again for its user and pay that order."`
	money.Sent
}

func (c *pay) Run(ctx context.Context, orders service, out output.Printer) error {
	reply, err := orders.PayOrder(ctx, &orderv1.PayOrderRequest{
		OrderId: int64(c.Order), PaymentRef: c.Ref, PayType: c.Type.Value, Amount: (*int64)(c.Amount),
		Currency: c.Currency, UserId: c.User, Reacquire: c.Reacquire,
		Discount: int64(c.Discount), Surcharge: int64(c.Surcharge), AlreadySent: c.AlreadySent,
	})
	if err != nil {
		return err
	}
	return printOrder(out, reply.GetOrder())
}

type extend struct {
	Order   input.ID    `arg:"" optional:"" help:"The order's id, unless --voucher is given."`
	Voucher input.ID    `placeholder:"ID" help:"Extend all of this voucher's unpaid orders, and those yet to be placed."`
	Until   *input.Time `required:"" aliases:"pay-deadline" placeholder:"TIME" help:"The new deadline: RFC 3339, or +30m from now."`
}

func (c *extend) Run(ctx context.Context, orders service, out output.Printer) error {
	if (c.Order == 0) == (c.Voucher == 0) {
		return errors.New("give an order's id or --voucher, and not both")
	}
	reply, err := orders.ExtendOrder(ctx, &orderv1.ExtendOrderRequest{
		OrderId: int64(c.Order), VoucherId: int64(c.Voucher), PayDeadline: c.Until.Proto(),
	})
	switch {
	case err != nil:
		return err
	case c.Order != 0:
		return printOrder(out, reply.GetOrder())
	}
	return out.Print(reply, fmt.Sprintf("No order of voucher %d expires before %s. Orders extended: %d\n",
		c.Voucher, output.Time(reply.GetPayDeadline()), reply.GetExtendedCount()))
}
