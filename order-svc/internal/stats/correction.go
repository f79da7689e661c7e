package stats

import (
	"math"

	"github.com/seckill/seckill/order-svc/internal/order"
)

// Correction is how far some orders' money is from that of plain ones.
type Correction order.Sums

// Corrections are those of some orders on either side of a change. Their JSON is stored.
type Corrections struct {
	Before Correction `json:"before,omitzero"`
	After  Correction `json:"after,omitzero"`
}

// Add counts one more order's change.
func (c *Corrections) Add(before, after *order.Order) {
	c.Before, c.After = c.Before.plus(correctionOf(before), 1), c.After.plus(correctionOf(after), 1)
}

// plainSums is the money of orders that are paid at their price, and never in parts.
func plainSums(status order.Status, price int64, paymentNotNeeded bool) order.Sums {
	switch {
	case paymentNotNeeded:
	case status == order.Paid, status == order.Refunding:
		return order.Sums{Value: price, Refundable: price}
	case status == order.Refunded:
		return order.Sums{Value: price, Refunded: price}
	}
	return order.Sums{Value: price}
}

func correctionOf(o *order.Order) Correction {
	return Correction(o.Sums()).plus(Correction(plainSums(o.Status, o.PayValue(), o.PaymentNotNeeded)), -1)
}

// plus may wrap around, which a later difference undoes.
func (c Correction) plus(other Correction, sign int64) Correction {
	return Correction{c.Value + sign*other.Value, c.Refunded + sign*other.Refunded, c.Refundable + sign*other.Refundable}
}

func (c Correction) applyTo(plain order.Sums) order.Sums {
	return order.Sums{
		Value:      AddCapped(plain.Value, c.Value),
		Refunded:   AddCapped(plain.Refunded, c.Refunded),
		Refundable: AddCapped(plain.Refundable, c.Refundable),
	}
}

// AddCapped adds to a sum that stops at 0 and at the largest int64.
func AddCapped(sum, more int64) int64 {
	if sum == math.MaxInt64 || more > math.MaxInt64-sum {
		return math.MaxInt64
	}
	return max(sum+more, 0)
}
