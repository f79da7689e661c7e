package vouchers

import (
	"context"

	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// KeyChanges is an apikey.Changes.
func (c *Client) KeyChanges(ctx context.Context, after int64, fresh bool) ([]apikey.Key, error) {
	response, err := c.rpc.ListKeyChanges(ctx, &voucherv1.ListKeyChangesRequest{AfterVersion: after, Fresh: fresh})
	return xslices.Map(response.GetChanges(), func(change *voucherv1.KeyChange) apikey.Key {
		k := change.GetKey()
		return apikey.Key{
			ID: k.GetId(), Digest: apikey.Digest(change.GetDigest()), Name: k.GetName(), Role: k.GetRole(), ShopID: k.GetShopId(),
			ExpireTime: wire.Time(k.GetExpireTime()), RevokeTime: wire.Time(k.GetRevokeTime()), Version: change.GetVersion(),
		}
	}), outage(err)
}

// ShopOf returns 0 for a voucher that does not exist.
func (c *Client) ShopOf(ctx context.Context, voucherID int64) (int64, error) {
	response, err := c.rpc.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: voucherID})
	if why := client.Reason(err); why == reason.NotFound || why == reason.InvalidArgument {
		return 0, nil
	}
	return response.GetVoucher().GetShopId(), outage(err)
}

// RenameUser implements erasure.Vouchers.
func (c *Client) RenameUser(ctx context.Context, userID, alias string, except []int64) (traces []*voucherv1.UserTrace, _ error) {
	for request := (&voucherv1.RenameUserRequest{UserId: userID, Alias: alias, ExceptVoucherIds: except}); ; {
		response, err := c.rpc.RenameUser(ctx, request)
		traces, request.AfterVoucherId = append(traces, response.GetTraces()...), response.GetNextAfterVoucherId()
		if request.AfterVoucherId == 0 {
			return traces, outage(err)
		}
	}
}
