package vouchers

import (
	"context"

	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Terms implements terms.Source.
func (c *Client) Terms(ctx context.Context, keys []order.TermsKey) ([]order.Terms, error) {
	response, err := c.rpc.ListVoucherVersions(ctx, &voucherv1.ListVoucherVersionsRequest{
		Versions: xslices.Map(keys, func(key order.TermsKey) *voucherv1.VoucherVersion {
			return &voucherv1.VoucherVersion{VoucherId: key.VoucherID, TermsVersion: key.Version, VariantId: key.VariantID}
		}),
	})
	return xslices.Map(response.GetVouchers(), func(v *voucherv1.Voucher) order.Terms {
		one := variantsOf(v)[0]
		return order.Terms{
			TermsKey: order.TermsKey{VoucherID: v.GetId(), Version: v.GetTermsVersion(), VariantID: one.GetId()},
			Price:    priceOf(v, one), Window: windowOf(v),
			ShopID: v.GetShopId(), Title: v.GetTitle(), Rules: v.GetRules(), ActualValue: v.GetActualValue(), VariantName: one.GetName(),
		}
	}), outage(err)
}

// variantsOf gives a voucher without variants as its own variant 0.
func variantsOf(v *voucherv1.Voucher) []*voucherv1.Variant {
	if len(v.GetVariants()) == 0 {
		return []*voucherv1.Variant{{PayValue: v.GetPayValue()}}
	}
	return v.GetVariants()
}

func priceOf(v *voucherv1.Voucher, one *voucherv1.Variant) order.Price {
	return order.Price{UnitPrice: one.GetPayValue(), Currency: v.GetCurrency(), PaymentNotNeeded: v.GetPaymentNotNeeded()}
}

// Window implements terms.Source.
func (c *Client) Window(ctx context.Context, voucherID int64) (order.Window, error) {
	response, err := c.rpc.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: voucherID})
	return windowOf(response.GetVoucher()), outage(err)
}

func windowOf(v *voucherv1.Voucher) order.Window {
	return order.Window{Begin: wire.Time(v.GetRedeemBeginTime()), End: wire.Time(v.GetRedeemEndTime())}
}
