package e2e

import (
	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// shopModel is one sale as the docs describe it, with one caller and no failures.
type shopModel struct {
	total, limit          int
	paused, hidden, ended bool
	orders                []*orderModel
	payments, refusals    map[string]*orderModel // by reference
	adjustments           map[string]int
}

type orderModel struct {
	id            int64
	user, request string
	status        orderv1.OrderStatus
	expired       bool
	redeemedBy    string
	refunds       map[string]orderv1.RefundDecision // unspecified while it is open
}

const defaultMaxCancellations = 10

func (o *orderModel) dead() bool { return o.status == cancelled || o.status == refunded }

func (m *shopModel) remaining() int {
	remaining := m.total
	for _, o := range m.orders {
		if !o.dead() {
			remaining--
		}
	}
	return remaining
}

func (m *shopModel) place(user, request string, ownToken bool) (*orderModel, reason.Reason) {
	var live, dead int
	for _, o := range m.orders {
		switch {
		case o.user != user:
		case o.request == request:
			return o, harness.OK
		case o.dead():
			dead++
		default:
			live++
		}
	}
	switch {
	case live >= m.limit:
		return nil, reason.AlreadyOrdered
	case dead >= defaultMaxCancellations:
		return nil, reason.TooManyCancellations
	case m.hidden && ownToken:
		return nil, reason.NotFound
	case m.ended:
		return nil, reason.SaleEnded
	case m.paused:
		return nil, reason.SalePaused
	case m.remaining() == 0:
		return nil, reason.SoldOut
	}
	o := &orderModel{user: user, request: request, status: unpaid, refunds: map[string]orderv1.RefundDecision{}}
	m.orders = append(m.orders, o)
	return o, harness.OK
}

func (m *shopModel) pay(o *orderModel, ref string) reason.Reason {
	switch {
	case m.payments[ref] == o:
		return harness.OK
	case m.payments[ref] != nil:
		return reason.PaymentRefUsed
	case m.refusals[ref] != nil && m.refusals[ref] != o:
		return reason.PaymentRefunded
	case o.status == unpaid:
		o.status, m.payments[ref] = paid, o
		return harness.OK
	}
	m.refusals[ref] = o
	switch {
	case o.expired:
		return reason.OrderExpired
	case o.status == cancelled:
		return reason.OrderCancelled
	}
	return reason.AlreadyPaid
}

func (m *shopModel) adjust(delta int, request string) reason.Reason {
	switch earlier, repeated := m.adjustments[request]; {
	case repeated && earlier == delta:
		return harness.OK
	case repeated:
		return reason.RequestIDReused
	case m.remaining()+delta < 0:
		return reason.InsufficientStock
	}
	m.total, m.adjustments[request] = m.total+delta, delta
	return harness.OK
}

func (o *orderModel) cancel() reason.Reason {
	if o.status != unpaid && o.status != cancelled {
		return reason.WrongOrderStatus
	}
	o.status = cancelled
	return harness.OK
}

func (o *orderModel) passDeadline() {
	if o.status == unpaid {
		o.status, o.expired = cancelled, true
	}
}

func (o *orderModel) redeem(request string) reason.Reason {
	if o.status != paid && o.redeemedBy != request {
		return reason.WrongOrderStatus
	}
	o.status, o.redeemedBy = redeemed, request
	return harness.OK
}

func (o *orderModel) askRefund(request string) reason.Reason {
	if _, repeated := o.refunds[request]; repeated {
		return harness.OK
	}
	if o.status != paid {
		return reason.WrongOrderStatus
	}
	o.status, o.refunds[request] = refunding, orderv1.RefundDecision_REFUND_DECISION_UNSPECIFIED
	return harness.OK
}

func (o *orderModel) resolve(request string, decision orderv1.RefundDecision) reason.Reason {
	switch earlier, asked := o.refunds[request]; {
	case len(o.refunds) == 0:
		return reason.WrongOrderStatus
	case !asked:
		return reason.NotFound
	case earlier == decision:
		return harness.OK
	case earlier != orderv1.RefundDecision_REFUND_DECISION_UNSPECIFIED:
		return reason.RefundAlreadyDecided
	}
	o.status, o.refunds[request] = paid, decision
	if decision == approve {
		o.status = refunded
	}
	return harness.OK
}
