package audit

import (
	"context"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

// checkMoney reads the payments after their orders, so each paid order must find its own.
func (a Auditor) checkMoney(ctx context.Context, orders []order.Order, report *Report) error {
	payments, refusals, err := a.Orders.MoneyOf(ctx, xslices.Map(orders, func(o order.Order) int64 { return o.OrderID }))
	if err != nil {
		return err
	}
	paidBy := report.checkRefusals(payments, refusals)
	for i := range orders {
		o := &orders[i]
		report.PaidAmount = stats.AddCapped(report.PaidAmount, o.PaidAmount())
		report.RefundedAmount = stats.AddCapped(report.RefundedAmount, o.RefundedAmount)
		report.checkPayment(o, paidBy[o.OrderID])
		report.checkRefunds(o)
	}
	return nil
}

// checkRefusals pairs each refused payment with its refund, and returns the payments that have paid, by order.
func (r *Report) checkRefusals(payments []order.RecordedPayment, refusals []order.Refund) map[int64]order.RecordedPayment {
	unclaimed := make(map[order.RefundID]order.Refund, len(refusals))
	for _, refund := range refusals {
		unclaimed[refund.RefundID] = refund
		r.countIfDue(refund)
	}
	paidBy := map[int64]order.RecordedPayment{}
	for _, p := range payments {
		about := order.Entry{OrderID: p.OrderID}
		switch refund := unclaimed[p.RefundID()]; {
		case p.State == order.Unmatched:
			r.UnmatchedPayments++
		case p.Amount == nil:
			r.add(PaymentMismatch, about, "payment %q has no amount", p.Ref)
		case p.State == order.Matched:
			paidBy[p.OrderID] = p
		case refund.Amount != *p.Amount || p.IsOwedBack() && (refund.PaymentRef != p.Ref || refund.State == order.NothingOwed):
			r.add(RefundMismatch, about, "payment %q of %d was refused, but %d is owed back for it", p.Ref, *p.Amount, refund.Amount)
			fallthrough
		default:
			delete(unclaimed, p.RefundID())
		}
	}
	for id := range unclaimed {
		r.add(RefundMismatch, order.Entry{OrderID: id.OrderID}, "refund %s is for a refused payment that is not recorded", id)
	}
	return paidBy
}

func (r *Report) countIfDue(refund order.Refund) {
	if refund.State == order.RefundDue {
		r.DueRefunds++
	}
}

func (r *Report) checkPayment(o *order.Order, p order.RecordedPayment) {
	paid := p.Amount != nil && p.Version <= o.Version
	switch needsOne := !o.PaymentNotNeeded && o.Status != order.Unpaid && o.Status != order.Cancelled; {
	case needsOne && (!paid || o.PaymentRef == ""):
		r.add(PaymentMismatch, o.Entry, "order %d is %s, but has no payment", o.OrderID, o.Status)
	case paid && !needsOne:
		r.add(PaymentMismatch, o.Entry, "order %d is %s and takes no payment, but %q has paid it", o.OrderID, o.Status, p.Ref)
	case paid && *p.Amount != o.PaidAmount():
		r.add(PaymentMismatch, o.Entry, "order %d cost %d, but its payment %q is of %d", o.OrderID, o.PaidAmount(), p.Ref, *p.Amount)
	}
}

// checkRefunds compares an order's own row with its records.
func (r *Report) checkRefunds(o *order.Order) {
	var amount int64
	var returned int32
	for _, refund := range o.Refunds {
		amount, returned = stats.AddCapped(amount, refund.Amount), returned+refund.ReturnedUnits()
		r.countIfDue(refund)
		if refund.PaymentRef != o.PaymentRef || (refund.Amount == 0) != (refund.State == order.NothingOwed) {
			r.add(RefundMismatch, o.Entry, "refund %s of %d is not owed to its order's payment, %q",
				refund.RefundID, refund.Amount, o.PaymentRef)
		}
	}
	status := o.StatusByUnits()
	switch {
	case o.Status == order.Cancelled:
		status, returned = o.Status, o.Quantity
	case o.Status == order.Unpaid, o.Status == order.Refunding && status == order.Paid:
		status = o.Status
	}
	switch {
	case amount > o.PaidAmount() || o.RefundedUnits > o.Quantity || o.UnusedUnits < 0:
		r.add(OverRefunded, o.Entry, "order %d has %d units for %d, but refunds of %d units for %d, and %d units unused",
			o.OrderID, o.Quantity, o.PaidAmount(), o.RefundedUnits, amount, o.UnusedUnits)
	case status != o.Status || amount != o.RefundedAmount || returned != o.ReturnedUnits:
		r.add(RefundMismatch, o.Entry, "order %d is %s, with %d refunded and %d units given up, but its records come to %s, %d and %d",
			o.OrderID, o.Status, o.RefundedAmount, o.ReturnedUnits, status, amount, returned)
	}
}
