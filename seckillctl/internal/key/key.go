// Package key is the `seckillctl key` commands.
package key

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Command groups the commands on keys.
type Command struct {
	Create create `cmd:"" help:"Make a key, and print its secret once."`
	List   list   `cmd:"" help:"List the keys that were made, newest first."`
	Revoke revoke `cmd:"" help:"End a key for good."`

	output.Format
	target.Deployment `group:"Deployment"`
}

type service = voucherv1.VoucherServiceClient

type create struct {
	Name   string                        `required:"" placeholder:"TEXT" help:"Whose it is, as events will show it."`
	Role   input.Enum[voucherv1.KeyRole] `required:"" placeholder:"ROLE" help:"admin, backend, viewer or till."`
	Shop   int64                         `placeholder:"ID" help:"Confine it to this shop."`
	Expire *input.Time                   `placeholder:"TIME" help:"When it stops working: RFC 3339, or +30d from now."`
	target.Request
}

func (c *create) Run(ctx context.Context, vouchers service, out output.Printer) error {
	reply, err := vouchers.CreateKey(ctx, &voucherv1.CreateKeyRequest{
		Name: c.Name, Role: c.Role.Value, ShopId: c.Shop, ExpireTime: c.Expire.Proto(), RequestId: c.ID(),
	})
	if err != nil {
		return c.Advise(err)
	}
	table := describe(reply.GetKey())
	table.Field("Secret", reply.GetSecret())
	if err := out.Print(reply, table.String()); err != nil || reply.GetSecret() != "" {
		return err
	}
	return fmt.Errorf("an earlier call made this key and got its secret; if that is lost, revoke key %d and make another",
		reply.GetKey().GetId())
}

type list struct {
	Shop int64 `placeholder:"ID" help:"Only this shop's keys."`
	target.Paging
}

func (c *list) Run(ctx context.Context, vouchers service, out output.Printer) error {
	page, err := vouchers.ListKeys(ctx, &voucherv1.ListKeysRequest{ShopId: c.Shop, PageSize: c.PageSize, PageToken: c.PageToken})
	if err != nil {
		return err
	}
	table := output.Table{{"ID", "ROLE", "SHOP", "MADE", "EXPIRES", "REVOKED", "NAME", "MADE BY"}}
	for _, k := range page.GetKeys() {
		table.Row(output.Int(k.GetId()), output.Enum(k.GetRole()), output.IntIfAny(k.GetShopId()), output.Time(k.GetCreateTime()),
			output.Time(k.GetExpireTime()), output.Time(k.GetRevokeTime()), k.GetName(), k.GetCreator())
	}
	return out.PrintPage(page, table)
}

type revoke struct {
	Key input.ID `arg:"" name:"id" help:"The key's id, as list shows it."`
}

func (c *revoke) Run(ctx context.Context, vouchers service, out output.Printer) error {
	reply, err := vouchers.RevokeKey(ctx, &voucherv1.RevokeKeyRequest{KeyId: int64(c.Key)})
	if err != nil {
		return err
	}
	table := describe(reply.GetKey())
	return out.Print(reply.GetKey(), table.String())
}

func describe(k *voucherv1.Key) (table output.Table) {
	table.Field("Key", output.Int(k.GetId()))
	table.Field("Name", k.GetName())
	table.Field("Role", output.Enum(k.GetRole()))
	table.Field("Shop", output.IntIfAny(k.GetShopId()))
	table.Field("Expires", output.Time(k.GetExpireTime()))
	table.Field("Revoked", output.Time(k.GetRevokeTime()))
	return table
}
