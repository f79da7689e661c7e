package voucher

import (
	"context"
	"errors"
	"slices"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/xslices"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

type addVariants struct {
	subject
	Variants []input.Variant `arg:"" name:"variant" help:"Each as NAME=STOCK or NAME=STOCK@PRICE."`
}

func (c *addVariants) Run(ctx context.Context, parent *Command, vouchers service, out output.Printer) error {
	existing, err := parent.Variants(ctx, int64(c.Voucher))
	if err != nil {
		return err
	}
	all := slices.Concat(existing, xslices.Map(c.Variants, input.Variant.Proto))
	return c.change(ctx, vouchers, out, &voucherv1.Voucher{Variants: all}, "variants")
}

// namedVariant is the arguments of a command on one variant.
type namedVariant struct {
	subject
	Variant string `arg:"" help:"The variant's name."`
}

type updateVariant struct {
	namedVariant
	Name        *string      `placeholder:"TEXT" help:"Its new name."`
	ExternalRef *string      `placeholder:"TEXT" help:"The shop's own name for it."`
	Price       *input.Money `placeholder:"AMOUNT" help:"What one unit costs, in minor units."`
}

func (c *updateVariant) Run(ctx context.Context, parent *Command, vouchers service, out output.Printer) error {
	all, i, err := parent.VariantNamed(ctx, int64(c.Voucher), c.Variant)
	switch {
	case err != nil:
		return err
	case c.Name == nil && c.ExternalRef == nil && c.Price == nil:
		return errors.New("nothing to change: give --name, --external-ref or --price")
	case c.Price != nil && *c.Price == 0 && all[i].GetPayValue() != 0:
		return errors.New("a variant is free only by following its voucher's price of 0")
	}
	if c.Name != nil {
		all[i].Name = *c.Name
	}
	if c.ExternalRef != nil {
		all[i].ExternalRef = *c.ExternalRef
	}
	if c.Price != nil {
		all[i].PayValue = int64(*c.Price)
	}
	return c.change(ctx, vouchers, out, &voucherv1.Voucher{Variants: all}, "variants")
}

type removeVariant struct{ namedVariant }

func (c *removeVariant) Run(ctx context.Context, parent *Command, vouchers service, out output.Printer) error {
	all, i, err := parent.VariantNamed(ctx, int64(c.Voucher), c.Variant)
	if err != nil {
		return err
	}
	return c.change(ctx, vouchers, out, &voucherv1.Voucher{Variants: slices.Delete(all, i, i+1)}, "variants")
}

func describeVariants(v *voucherv1.Voucher) string {
	if len(v.GetVariants()) == 0 {
		return ""
	}
	table := output.Table{{"ID", "STATE", "STOCK", "WAITING", "PRICE", "REF", "VARIANT"}}
	for _, one := range v.GetVariants() {
		table.Row(output.Int(one.GetId()), output.Enum(one.GetState()), stock(one), output.Int(one.GetWaitingCount()),
			output.Int(one.GetPayValue()), one.GetExternalRef(), one.GetName())
	}
	return "\n" + table.String()
}
