package workload

import (
	"context"
	"time"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func askQueue(ctx context.Context, orders orderv1.OrderServiceClient, call *checker.Call) (err error) {
	var reply interface {
		GetEntry() *voucherv1.WaitlistEntry
	}
	switch call.Op {
	case checker.Join:
		reply, err = orders.JoinWaitlist(ctx, &orderv1.JoinWaitlistRequest{
			VoucherId: call.Voucher, VariantId: int32(call.Variant), UserId: call.User, Quantity: int32(call.Quantity),
		})
	case checker.Leave:
		reply, err = orders.LeaveWaitlist(ctx, &orderv1.LeaveWaitlistRequest{
			VoucherId: call.Voucher, UserId: call.User,
		})
	case checker.GetEntry:
		reply, err = orders.GetWaitlistEntry(ctx, &orderv1.GetWaitlistEntryRequest{
			VoucherId: call.Voucher, UserId: call.User,
		})
	default:
		drawn, err := orders.GetDraw(ctx, &orderv1.GetDrawRequest{VoucherId: call.Voucher})
		call.Commitment, call.Seed = drawn.GetDraw().GetCommitment(), drawn.GetDraw().GetSeed()
		return err
	}
	call.Ticket, call.Offer = reply.GetEntry().GetTicket(), reply.GetEntry().GetOrderId()
	call.Variant = checker.Variant(reply.GetEntry().GetVariantId())
	return err
}

// queueUp joins in place of a purchase. Some think better of it, and some stay to look for their offer.
func (a actor) queueUp(call checker.Call) {
	ask := func(op checker.Op) checker.Call {
		call.Op = op
		return a.insist(call)
	}
	if ask(checker.Join).Outcome != checker.OK {
		return
	}
	if a.termsOf(call.Voucher).GetAdmission() == voucherv1.Admission_ADMISSION_DRAW && a.chance(20) {
		ask(checker.GetDraw)
	}
	switch lot := a.random.IntN(100); {
	case lot < 10:
		ask(checker.Leave)
	case lot < 20:
		ask(checker.Leave)
		call.Variant = a.pickVariant(call.Voucher)
		ask(checker.Join)
	case lot < 50:
		a.rest(400 * time.Millisecond)
		if entry := ask(checker.GetEntry); entry.Offer != 0 {
			entry.Order = entry.Offer
			a.useOrder(entry)
		}
	}
}
