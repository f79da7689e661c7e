package workload

import (
	"context"
	"sync"
	"time"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
)

// race sends two calls at once, each to any replica, and returns the second's reply.
func (a actor) race(first, second checker.Call) checker.Call {
	first.Replica = a.random.IntN(len(a.Client.Orders))
	var rival sync.WaitGroup
	defer rival.Wait()
	rival.Go(func() { within(deadline, func(ctx context.Context) checker.Call { return a.Client.Do(ctx, first) }) })
	return a.insist(second)
}

func extension(of checker.Call, by time.Duration) checker.Call {
	of.Op, of.Until = checker.Extend, time.Now().Add(by).Truncate(time.Microsecond)
	return of
}

// payLate comes at about the deadline.
// The payment's rival is a copy of it, a copy that does not buy again, or a second payment.
func (a actor) payLate(order checker.Call) {
	a.rest(paymentWindow - 100*time.Millisecond + time.Duration(a.random.Int64N(int64(300*time.Millisecond))))
	if a.chance(25) {
		a.insist(extension(order, time.Second))
	}
	payment := a.Treasury.charge(order, order.Price)
	payment.Reacquire = order.Order
	rival := payment
	if a.chance(30) {
		rival.Reacquire = 0
	}
	if a.chance(30) {
		rival.Request = a.Treasury.charge(order, order.Price).Request
	}
	a.race(rival, payment)
	a.Treasury.heard(a.insist(payment))
}

func (a actor) visitTill(order checker.Call) {
	a.pay(order)
	redemption := Then(order, checker.Redeem)
	switch lot := a.random.IntN(100); {
	case lot < 25:
		a.race(Then(order, checker.Redeem), redemption)
	case lot < 50:
		a.insist(redemption)
		a.race(redemption, Then(redemption, checker.UndoRedeem))
		a.insist(Then(order, checker.Redeem))
	case lot < 75:
		a.race(Then(order, checker.Refund), redemption)
	default:
		a.race(Then(a.insist(Then(order, checker.RequestRefund)), checker.ApproveRefund), Then(order, checker.Refund))
	}
}

func (a actor) extendSale() {
	if sale, open := a.pickSale(); open {
		a.insist(extension(checker.Call{Voucher: sale, Replica: a.home}, time.Second))
	}
}
