package workload

import (
	"context"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/client"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// shops is how many share the sales. The first has a key of its own.
const shops = 3

// OpenShop makes the first shop's key.
func (c *Client) OpenShop(t testing.TB, r *rig.Rig) {
	var made *voucherv1.CreateKeyResponse
	testenv.Await(t, "a shop's key", func() bool {
		made, _ = c.Vouchers[0].CreateKey(t.Context(), &voucherv1.CreateKeyRequest{
			Name: "Owner", Role: voucherv1.KeyRole_KEY_ROLE_ADMIN, ShopId: 1,
		})
		return made != nil
	})
	c.firstShop = orderv1.NewOrderServiceClient(
		dial(t, client.Config{Addrs: xslices.Map(r.CallerToOrder, (*rig.Link).Addr), Credential: made.GetSecret()}))
}

// pry has the first shop list its orders, and then ask for another shop's figures.
func (a actor) pry() {
	sale, open := a.pickSale()
	if !open || a.Client.firstShop == nil || a.termsOf(sale).GetShopId() == 1 {
		return
	}
	within(deadline, func(ctx context.Context) checker.Call {
		return a.Client.record(checker.Call{Op: checker.Pry, Voucher: sale}, func(call *checker.Call) error {
			page, _ := a.Client.firstShop.ListOrders(ctx, &orderv1.ListOrdersRequest{})
			for _, o := range page.GetOrders() {
				if o.GetTerms().GetShopId() != 1 {
					call.Order = o.GetId()
				}
			}
			_, err := a.Client.firstShop.GetSaleStats(ctx, &orderv1.GetSaleStatsRequest{VoucherId: sale})
			return err
		})
	})
}

// Statement returns each voucher's money, from a statement of all time.
func (c *Client) Statement(ctx context.Context) (map[int64]checker.Money, error) {
	reply, err := c.Orders[0].GetStatement(ctx, &orderv1.GetStatementRequest{
		BeginTime: timestamppb.New(time.Unix(1, 0)), EndTime: timestamppb.Now(),
	})
	sums := map[int64]checker.Money{}
	for _, line := range reply.GetLines() {
		sums[line.GetVoucherId()] = checker.Money{Paid: line.GetPaidAmount(), Refunded: line.GetRefundedAmount()}
	}
	return sums, err
}
