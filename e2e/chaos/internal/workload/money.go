package workload

import "github.com/seckill/seckill/e2e/chaos/internal/checker"

// pay charges for an order, now and then with a coupon or shipping, too little, or twice.
func (a actor) pay(order checker.Call) checker.Call {
	var discount, surcharge int64
	if a.chance(25) {
		discount, surcharge = a.random.Int64N(order.Price/2), a.random.Int64N(500)
	}
	payment := a.Treasury.charge(order, order.Price-discount+surcharge)
	if a.chance(25) { // the shop does not know why it is another sum, until a person accepts it or sends it back
		if first := a.Treasury.heard(a.insist(payment)); a.chance(50) {
			return first
		}
	}
	payment.Discount, payment.Surcharge = discount, surcharge
	if a.chance(5) {
		return a.Treasury.heard(a.race(a.Treasury.charge(order, order.Price), payment))
	}
	return a.Treasury.heard(a.insist(payment))
}

// useInParts redeems and refunds a unit or a sum at a time, often two at once.
func (a actor) useInParts(order checker.Call) {
	payment := a.pay(order)
	part := func() checker.Call {
		call := Then(order, []checker.Op{checker.Redeem, checker.Refund, checker.Refund, checker.RequestRefund}[a.random.IntN(4)])
		call.Units = new(int32(1))
		if call.Op == checker.Refund && a.chance(40) {
			call.Units, call.Amount = new(a.random.Int32N(2)), new(1+a.random.Int64N(order.Price/2))
		}
		call.KeepOffSale = call.Op == checker.Refund && order.Quantity > 1 && a.chance(20)
		return call
	}
	for range 1 + a.random.IntN(3) {
		switch step := a.race(part(), part()); {
		case step.Op == checker.RequestRefund:
			a.insist(Then(step, checker.ApproveRefund))
		case step.Op == checker.Redeem && a.chance(30):
			a.insist(Then(step, checker.UndoRedeem))
		}
	}
	if payment.Outcome == checker.OK && a.chance(20) {
		a.Treasury.Provider.ChargeBack(payment.Request)
		a.Treasury.recordChargeback(payment)
	}
}

func (a actor) sendRefunds() { a.Treasury.sendRefunds(8, 10) }

func (a actor) refuseUnmatched() { a.Treasury.refuseUnmatched() }

// BuyAndReturn takes an order from its purchase to its refund, and stops at a call that fails.
func (t *Treasury) BuyAndReturn(purchase checker.Call, do func(checker.Call) checker.Call) {
	if order := do(purchase); order.Outcome == checker.OK && t.heard(do(t.charge(order, order.Price))).Outcome == checker.OK {
		do(Then(order, checker.Refund))
	}
}
