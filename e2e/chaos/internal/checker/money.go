package checker

import "slices"

// toRefund reports whether the call told the shop to refund its payment.
func (c *Call) toRefund() bool {
	return c.Op == Pay &&
		(c.Outcome == OrderExpired || c.Outcome == OrderCancelled || c.Outcome == SaleCancelled ||
			c.Outcome == AlreadyPaid)
}

// Recorded reports whether the call's payment has an outcome, or waits for a person.
func (c *Call) Recorded() bool {
	return c.Outcome == OK || c.Outcome == AmountMismatch || c.Outcome == PaymentRefunded || c.toRefund()
}

// checkPayments relies on the callers to offer each payment for one order only.
func (e *evidence) checkPayments(history []Call, told *Told) {
	paidBy := map[string]int64{}
	for id, o := range e.orders {
		if other := paidBy[o.PaymentRef]; other != 0 && o.PaymentRef != "" {
			e.report(OneOutcome, nil, "payment %q paid orders %d and %d", o.PaymentRef, other, id)
		}
		paidBy[o.PaymentRef] = id
	}
	refusals := map[string]*Call{}
	for i := range history {
		call := &history[i]
		if !call.toRefund() {
			continue
		}
		if earlier := refusals[call.Request]; earlier != nil && earlier.Outcome != call.Outcome {
			e.report(OneOutcome, []*Call{earlier, call}, "a payment was refused for two reasons")
		}
		refusals[call.Request] = call
		if paidBy[call.Request] != 0 {
			e.report(OneOutcome, []*Call{call}, "a payment that was to be refunded paid order %d", paidBy[call.Request])
		}
	}
	if told == nil {
		return
	}
	events := map[string]int{}
	for _, event := range told.Feed {
		events[event.RefusedRef]++
	}
	for ref, refusal := range refusals {
		if events[ref] != 1 {
			e.report(ChangesAreTold, []*Call{refusal}, "a refused payment has %d events", events[ref])
		}
	}
}

// checkTill shows that a confirmed redemption stands unless someone undid it, and that a request has one refund.
func (e *evidence) checkTill(history []Call) {
	undone := map[string]bool{}
	for _, call := range history {
		if call.Op == UndoRedeem && !call.Outcome.Refused() {
			undone[call.Request] = true
		}
	}
	for i := range history {
		switch call, o := &history[i], e.orders[history[i].Order]; {
		case call.Outcome != OK || o == nil:
		case call.Op == Redeem && !slices.Contains(o.Redemptions, call.Request) && !undone[call.Request]:
			e.report(OneOutcome, []*Call{call}, "this redemption was confirmed, but the order has %q", o.Redemptions)
		case call.Op == Refund || call.Op == ApproveRefund:
			if i := slices.Index(o.RefundedBy, call.Request); slices.Contains(o.RefundedBy[i+1:], call.Request) {
				e.report(OneOutcome, []*Call{call}, "one request made two refunds")
			}
		}
	}
}

func (e *evidence) checkExtension(call *Call) {
	v := e.vouchers[call.Voucher]
	if call.Op != Extend || call.Outcome != OK || v == nil {
		return
	}
	for _, o := range v.Orders {
		covered := o.ID == call.Order || call.Order == 0 && o.Deadline.After(call.End)
		if covered && o.Expired && o.Died.Before(call.Until) {
			e.report(ExtensionHolds, []*Call{call},
				"order %d expired at %s, before %s", o.ID, clock(o.Died), clock(call.Until))
		}
	}
}
