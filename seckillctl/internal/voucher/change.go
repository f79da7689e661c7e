package voucher

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

type create struct {
	Stock   *int64          `aliases:"total-stock" placeholder:"N" help:"Units to sell."`
	Variant []input.Variant `sep:"none" placeholder:"NAME=STOCK[@PRICE]" help:"A size or kind; repeat the flag for each."`
	terms
	Paused bool `help:"Create it paused."`
	Hidden bool `help:"Create it hidden from buyers' own tokens."`
	target.Request
}

func (*create) Help() string {
	return "It needs --title, --price, --end, and --stock or some --variant. For example:\n\n" +
		"    seckillctl voucher create --title 'Half-price lunch' --stock 100 --price 500 --value 1000 --begin +10m --end +2h"
}

func (c *create) Run(ctx context.Context, vouchers service, out output.Printer) error {
	if c.Title == nil || c.End == nil {
		return errors.New("a new voucher needs --title and --end, such as --title Lunch --end +2h")
	}
	if c.Price == nil {
		return errors.New("a new voucher needs --price, in minor units; write --price 0 for a free one")
	}
	v, _ := c.voucher()
	v.Variants, v.Paused, v.Hidden = xslices.Map(c.Variant, input.Variant.Proto), c.Paused, c.Hidden
	if c.Stock != nil {
		v.TotalStock = *c.Stock
	} else if len(c.Variant) == 0 {
		return errors.New("a new voucher needs --stock, or a --variant for each size")
	}
	reply, err := vouchers.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{Voucher: v, RequestId: c.ID()})
	if err != nil {
		return c.explain(err)
	}
	c.warn()
	return printVoucher(out, reply.GetVoucher())
}

// explain allows for times such as +2h, which make a repeated command another request.
func (c *create) explain(err error) error {
	typed, exact := c.relativeTimes()
	if len(typed) > 0 && client.Reason(err) == reason.RequestIDReused {
		return fmt.Errorf("%w\nA time counted from now (%s) is another value on each run. "+
			"If this was a repeat, that voucher is the one you made.\n"+
			"A command that may be repeated needs its times in full, such as %s", err,
			strings.Join(typed, ", "), exact[0])
	}
	return c.Advise(err, exact...)
}

type update struct {
	subject
	terms
}

func (c *update) Run(ctx context.Context, vouchers service, out output.Printer) error {
	v, fields := c.voucher()
	if len(fields) == 0 {
		return errors.New("nothing to change: give a flag such as --title or --end")
	}
	if err := c.change(ctx, vouchers, out, v, fields...); err != nil {
		return err
	}
	c.warn()
	return nil
}

type (
	pause  struct{ subject }
	resume struct{ subject }
	hide   struct{ subject }
	show   struct{ subject }
)

func (c *pause) Run(ctx context.Context, vouchers service, out output.Printer) error {
	return c.change(ctx, vouchers, out, &voucherv1.Voucher{Paused: true}, "paused")
}

func (c *resume) Run(ctx context.Context, vouchers service, out output.Printer) error {
	return c.change(ctx, vouchers, out, &voucherv1.Voucher{Paused: false}, "paused")
}

func (c *hide) Run(ctx context.Context, vouchers service, out output.Printer) error {
	return c.change(ctx, vouchers, out, &voucherv1.Voucher{Hidden: true}, "hidden")
}

func (c *show) Run(ctx context.Context, vouchers service, out output.Printer) error {
	return c.change(ctx, vouchers, out, &voucherv1.Voucher{Hidden: false}, "hidden")
}

// change gives the named fields of the voucher the values that they have in v.
func (s subject) change(
	ctx context.Context, vouchers service, out output.Printer, v *voucherv1.Voucher, fields ...string,
) error {
	v.Id = int64(s.Voucher)
	reply, err := vouchers.UpdateVoucher(ctx, &voucherv1.UpdateVoucherRequest{
		Voucher: v, UpdateMask: &fieldmaskpb.FieldMask{Paths: fields},
	})
	if err != nil {
		return err
	}
	return printVoucher(out, reply.GetVoucher())
}

type adjust struct {
	subject
	Delta int64 `required:"" placeholder:"N" help:"Units to add, or to withdraw if negative."`
	target.Variant
	target.Request
}

func (c *adjust) Run(ctx context.Context, parent *Command, vouchers service, out output.Printer) error {
	variantID, err := c.Find(ctx, &parent.Deployment, int64(c.Voucher))
	if err != nil {
		return err
	}
	reply, err := vouchers.AdjustStock(ctx, &voucherv1.AdjustStockRequest{
		VoucherId: int64(c.Voucher), VariantId: variantID, Delta: c.Delta, RequestId: c.ID(),
	})
	if err != nil {
		return c.Advise(err)
	}
	return printVoucher(out, reply.GetVoucher())
}
