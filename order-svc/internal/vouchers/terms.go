package vouchers

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Terms implements terms.Source.
func (c *Client) Terms(ctx context.Context, key order.TermsKey) (order.Terms, error) {
	version, err := c.rpc.GetVoucherVersion(ctx, &voucherv1.GetVoucherVersionRequest{
		VoucherId: key.VoucherID, TermsVersion: key.Version,
	})
	v := version.GetVoucher()
	if status.Code(err) == codes.NotFound {
		return order.Terms{}, order.ErrNoVoucher
	}
	return order.Terms{
		TermsKey: key, ShopID: v.GetShopId(), Title: v.GetTitle(), Rules: v.GetRules(), ActualValue: v.GetActualValue(),
		Window: windowOf(v),
	}, outage(err)
}

// Window implements terms.Source.
func (c *Client) Window(ctx context.Context, voucherID int64) (order.Window, error) {
	response, err := c.rpc.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: voucherID})
	return windowOf(response.GetVoucher()), outage(err)
}

func windowOf(v *voucherv1.Voucher) order.Window {
	return order.Window{Begin: wire.Time(v.GetRedeemBeginTime()), End: wire.Time(v.GetRedeemEndTime())}
}
