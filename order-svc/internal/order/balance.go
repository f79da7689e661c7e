package order

import (
	"math/bits"
)

// Balance is what has become of an order's money and units. An event stores it as JSON.
type Balance struct {
	Discount       int64 `json:"discount,omitzero"`
	Surcharge      int64 `json:"surcharge,omitzero"`
	RefundedAmount int64 `json:"refunded_amount,omitzero"`
	UnusedUnits    int32 `json:"unused_units,omitzero"`
	RefundedUnits  int32 `json:"refunded_units,omitzero"`
	// RequestedUnits are those of an open request for a refund.
	RequestedUnits int32 `json:"requested_units,omitzero"`
}

// PayValue is the price of all its units.
func (o *Order) PayValue() int64 { return o.UnitPrice * int64(o.Quantity) }

// PaidAmount is what its payment came to, or 0 if it has had none.
func (o *Order) PaidAmount() int64 {
	if o.PaymentRef == "" {
		return 0
	}
	return o.PayValue() - o.Discount + o.Surcharge
}

// LiveUnits are those that are neither cancelled nor refunded.
func (o *Order) LiveUnits() int32 {
	if o.Status == Cancelled {
		return 0
	}
	return o.Quantity - o.RefundedUnits
}

// ConsumedUnits were refunded, and do not go back on sale.
func (o *Order) ConsumedUnits() int32 { return o.Quantity - o.LiveUnits() - o.ReturnedUnits }

// PlainBalance is the balance of an order in this status that is paid at its price, and never in parts. Most are.
func (o *Order) PlainBalance() Balance {
	switch o.Status {
	case Paid:
		return Balance{UnusedUnits: o.Quantity}
	case Refunding:
		return Balance{UnusedUnits: o.Quantity, RequestedUnits: o.Quantity}
	case Refunded:
		if o.PaymentNotNeeded {
			return Balance{RefundedUnits: o.Quantity}
		}
		return Balance{RefundedUnits: o.Quantity, RefundedAmount: o.PayValue()}
	}
	return Balance{}
}

// AddUp derives the order's units, and its latest redemption and refund, from its records.
func (o *Order) AddUp() {
	o.UnusedUnits, o.RefundedUnits, o.RequestedUnits = 0, 0, 0
	if o.Status != Unpaid && o.Status != Cancelled {
		o.UnusedUnits = o.Quantity
	}
	var lastUse Redemption
	for _, r := range o.Redemptions {
		if r.UndoneVersion == 0 {
			o.UnusedUnits, lastUse = o.UnusedUnits-r.Quantity, r
		}
	}
	o.RedeemRequestID, o.UseTime = lastUse.RequestID, lastUse.Time
	var lastRefund Refund
	for _, r := range o.Refunds {
		o.UnusedUnits -= r.Quantity - r.UsedUnits
		o.RefundedUnits, lastRefund = o.RefundedUnits+r.Quantity, r
	}
	o.RefundOrigin, o.RefundTime = lastRefund.Origin, lastRefund.CreateTime
	o.RefundRequestID, o.RefundReason = lastRefund.Asked.RequestID, lastRefund.Asked.Reason
	request := o.lastRequest()
	if o.Status == Refunding {
		o.RequestedUnits = request.Quantity
	}
	if o.Status == Refunding || request.Version > lastRefund.Version {
		o.RefundRequestID, o.RefundReason = request.ID, request.Reason
	}
}

// StatusByUnits is the status of an order that has been paid, unless a request for a refund is open.
func (o *Order) StatusByUnits() Status {
	switch {
	case o.UnusedUnits > 0:
		return Paid
	case o.RefundedUnits == o.Quantity:
		return Refunded
	}
	return Redeemed
}

// owedFor returns the share of more units. However an order is split, its shares come to exactly what was paid.
func (o *Order) owedFor(units int32) int64 {
	share := o.paidFor(o.RefundedUnits+units) - o.paidFor(o.RefundedUnits)
	return min(share, o.PaidAmount()-o.RefundedAmount)
}

// paidFor rounds down. Its product can need more than 64 bits.
func (o *Order) paidFor(units int32) int64 {
	if units >= o.Quantity {
		return o.PaidAmount()
	}
	high, low := bits.Mul64(uint64(max(o.PaidAmount(), 0)), uint64(max(units, 0)))
	share, _ := bits.Div64(high, low, uint64(o.Quantity))
	return int64(share)
}

// Sums is the money of orders, as statistics count and store it.
type Sums struct {
	// Value is what was paid or, without a payment, the price.
	Value    int64 `json:"value,omitzero"`
	Refunded int64 `json:"refunded,omitzero"`
	// Refundable is what the unused units would be owed.
	Refundable int64 `json:"refundable,omitzero"`
}

// Sums returns the order's own.
func (o *Order) Sums() Sums {
	return Sums{Value: o.PayValue() - o.Discount + o.Surcharge, Refunded: o.RefundedAmount, Refundable: o.owedFor(o.UnusedUnits)}
}
