package target

import (
	"context"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/xslices"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Variant is embedded by a command that can name one of a voucher's variants.
// There are two flags, since a size such as 9 may as well be an id.
type Variant struct {
	VariantName string     `name:"variant" xor:"variant" placeholder:"NAME" help:"One of the voucher's variants, such as a size."`
	VariantID   variant.ID `xor:"variant" placeholder:"ID" help:"The same, by its id."`
}

// Find returns the id of the variant that was named, or 0. Only a name needs voucher-svc.
func (v Variant) Find(ctx context.Context, d *Deployment, voucherID int64) (variant.ID, error) {
	if v.VariantName == "" {
		return v.VariantID, nil
	}
	variants, i, err := d.VariantNamed(ctx, voucherID, v.VariantName)
	if err != nil {
		return 0, err
	}
	return variants[i].GetId(), nil
}

// VariantNamed returns all of a voucher's variants, and the place of the named one.
func (d *Deployment) VariantNamed(ctx context.Context, voucherID int64, name string) ([]*voucherv1.Variant, int, error) {
	all, err := d.Variants(ctx, voucherID)
	i := IndexOfVariant(all, name)
	if err == nil && i < 0 {
		err = fmt.Errorf("voucher %d has no variant %q; it has %q", voucherID, name, xslices.Map(all, (*voucherv1.Variant).GetName))
	}
	return all, i, err
}

// Variants returns those of a voucher.
func (d *Deployment) Variants(ctx context.Context, voucherID int64) ([]*voucherv1.Variant, error) {
	vouchers, err := d.ProvideVouchers()
	if err != nil {
		return nil, err
	}
	reply, err := vouchers.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: voucherID})
	return reply.GetVoucher().GetVariants(), err
}

// IndexOfVariant returns -1 if none has the name, in any case or spacing.
func IndexOfVariant(variants []*voucherv1.Variant, name string) int {
	name = variant.Fold(name)
	return slices.IndexFunc(variants, func(v *voucherv1.Variant) bool { return variant.Fold(v.GetName()) == name })
}
