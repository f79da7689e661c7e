package workload

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

func recall(ctx context.Context, orders orderv1.OrderServiceClient, call *checker.Call) (err error) {
	var reply interface {
		GetProgress() *orderv1.RecallProgress
	}
	if call.Op == checker.CancelSale {
		reply, err = orders.CancelSale(ctx, &orderv1.CancelSaleRequest{
			VoucherId: call.Voucher, RequestId: call.Request,
		})
	} else {
		reply, err = orders.RevokeOrders(ctx, &orderv1.RevokeOrdersRequest{
			VoucherId: call.Voucher, UserIds: []string{call.User},
		})
	}
	call.Done = reply.GetProgress().GetDone()
	return err
}

// recallOrders mostly revokes a regular, and now and then cancels a sale at its height.
func (a actor) recallOrders() {
	sale, open := a.pickSale()
	if !open {
		return
	}
	call := checker.Call{
		Op: checker.Revoke, Replica: a.home, Voucher: sale, User: fmt.Sprint("regular-", a.random.IntN(a.Buyers)),
	}
	if a.chance(10) {
		call.Op, call.User, call.Request = checker.CancelSale, "", newID()
	}
	a.insist(call)
}
