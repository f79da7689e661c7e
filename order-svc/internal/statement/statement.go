// Package statement adds up what was paid, refunded and redeemed in a period. A change records its movement beside its
// event, and the feed dates both as it publishes them. So a period that is over never changes.
package statement

import (
	"math"

	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

// Movement is what some changes of one voucher's orders come to. Its JSON is stored.
type Movement struct {
	Paid     Figure `json:"paid,omitzero"`
	Refunded Figure `json:"refunded,omitzero"`
	Redeemed Figure `json:"redeemed,omitzero"`
}

// Figure is some units and their money.
type Figure struct {
	Amount int64 `json:"amount"`
	Units  int64 `json:"units"`
}

// Of returns one step's movement. A refused payment and its refund are no part of an order, and so of none.
func Of(t *order.Transition) Movement {
	before, after := standing(&t.Before), standing(&t.After)
	less := func(a, b Figure) Figure { return Figure{a.Amount - b.Amount, a.Units - b.Units} }
	return Movement{less(after.Paid, before.Paid), less(after.Refunded, before.Refunded), less(after.Redeemed, before.Redeemed)}
}

func standing(o *order.Order) Movement {
	m := Movement{Refunded: Figure{o.RefundedAmount, int64(o.RefundedUnits)}}
	if o.PaymentRef != "" {
		m.Paid = Figure{o.PaidAmount(), int64(o.Quantity)}
	}
	for _, r := range o.Redemptions {
		if r.UndoneVersion == 0 {
			m.Redeemed.Units += int64(r.Quantity)
		}
	}
	m.Redeemed.Amount = m.Redeemed.Units * o.UnitPrice
	return m
}

// Plus returns both together.
func (m Movement) Plus(other Movement) Movement {
	return Movement{m.Paid.plus(other.Paid), m.Refunded.plus(other.Refunded), m.Redeemed.plus(other.Redeemed)}
}

// plus stops at the largest amount, as the statistics do.
func (f Figure) plus(other Figure) Figure {
	if other.Amount > 0 && f.Amount > math.MaxInt64-other.Amount {
		return Figure{math.MaxInt64, f.Units + other.Units}
	}
	return Figure{f.Amount + other.Amount, f.Units + other.Units}
}

// MaxLines is how many vouchers a statement can have.
const MaxLines = 10_000

// ErrTooLong refuses more.
var ErrTooLong = reason.InvalidArgument.Errorf("this statement has too many vouchers; ask for one shop, or a shorter period")

// Line is one voucher's period.
type Line struct {
	VoucherID, ShopID int64
	Title, Currency   string
	Movement
}
