package checker

import (
	"regexp"
	"slices"
)

func (e *evidence) checkDurable(call *Call) {
	o := e.orders[call.Order]
	switch {
	// The request that it names may never have come through.
	case call.Outcome == NotFound && (call.Op == ApproveRefund || call.Op == UndoRedeem):
	case call.Outcome == NotFound && o != nil && o.storedBefore(call.Start):
		e.report(OKIsDurable, []*Call{o.firstSeen, call}, "order %d was missing after it had been confirmed", o.ID)
	case call.Outcome == OK && !e.stored(call):
		e.report(OKIsDurable, []*Call{call}, "the databases lack what this call confirmed")
	}
}

func (e *evidence) checkPrying(call *Call) {
	if call.Order != 0 || call.Outcome != NotFound && call.Outcome != Overloaded && !call.Outcome.Open() {
		e.report(ShopsAreApart, []*Call{call}, "a shop's key was told of another shop")
	}
}

// stored reports whether the databases show the call's effect.
func (e *evidence) stored(call *Call) bool {
	v, o := e.vouchers[call.Voucher], e.orders[call.Order]
	switch {
	case v == nil:
		return false
	case call.Op == Create || call.Op == Update || call.Op == CancelSale || call.Op == Revoke ||
		call.Op == Extend && call.Order == 0:
		return true
	case call.Op == GetDraw:
		return true
	case call.Op == Join || call.Op == Leave || call.Op == GetEntry:
		return v.stockOf(call.Variant).Queue.shows(call)
	case call.Op == Adjust:
		return slices.ContainsFunc(v.Adjustments, func(a Adjustment) bool { return a.Request == call.Request })
	case o == nil || o.voucher != v.ID || o.User != call.User || call.Dead && o.live():
		return false
	}
	switch call.Op {
	case Place:
		return o.Request == call.Request && o.Variant == call.Variant && o.Quantity.units() == call.Quantity.units()
	case Pay:
		return o.PaymentRef == call.Request && !o.Cancelled
	case Cancel:
		return o.Cancelled
	case RequestRefund:
		return o.RefundAsked
	case ApproveRefund, Refund:
		return slices.Contains(o.RefundedBy, call.Request)
	case UndoRedeem:
		return !slices.Contains(o.Redemptions, call.Request)
	}
	return true
}

func (e *evidence) checkOneOrderPerRequest(v *Voucher) {
	made := map[request]int64{}
	for _, o := range v.Orders {
		r := request{buyer{v.ID, o.User}, o.Request}
		if first, repeated := made[r]; repeated {
			e.report(RetryIsSafe, e.attempts[r], "one request made orders %d and %d", first, o.ID)
		}
		made[r] = o.ID
	}
}

// checkRetry lets a retry fail or be shed, which decides nothing, but not be refused.
func (e *evidence) checkRetry(call *Call) {
	if call.Op != Place || !call.Outcome.Refused() || call.Outcome == Overloaded {
		return
	}
	for _, o := range e.ordersOf[call.buyer()] {
		if o.Request == call.Request && o.storedBefore(call.Start) {
			e.report(RetryIsSafe, []*Call{o.firstSeen, call},
				"a retry was refused although its order %d was stored", o.ID)
		}
	}
}

var internals = regexp.MustCompile(
	`(?i)error \d{4}|driver:|sql:|redis:|rpc error|\btcp\b|127\.0\.0\.1|\bEOF\b|invalid connection|context (deadline|canceled)`)

func (e *evidence) checkMessage(call *Call) {
	// Refusals are most of a history, and their few texts are not worth a million matches.
	if call.Outcome.Open() && call.Message != "" && (call.Outcome == Internal || internals.MatchString(call.Message)) {
		e.report(PlainErrors, []*Call{call}, "a fault reached the caller as something other than a plain UNAVAILABLE")
	}
}
