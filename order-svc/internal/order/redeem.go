package order

import (
	"cmp"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	maxUndos = 20
	// maxParts bounds an order's redemptions, and its refunds. One that takes all that is left is always allowed.
	maxParts = 1000
)

// Redemption is one use of an order's units.
type Redemption struct {
	Version   int32
	RequestID string
	Quantity  int32
	Time      time.Time
	// UndoneVersion is 0 while it stands.
	UndoneVersion int32
}

// Redemption returns the one that a request has made, or the zero one.
func (o *Order) Redemption(requestID string) Redemption {
	if i := o.redemptionIndex(requestID); i >= 0 {
		return o.Redemptions[i]
	}
	return Redemption{}
}

func (o *Order) redemptionIndex(requestID string) int {
	return slices.IndexFunc(o.Redemptions, func(r Redemption) bool { return r.RequestID == requestID })
}

// Redeem uses units of a paid order. A quantity of 0 means the whole order.
func Redeem(requestID string, quantity int32, window Window) Step {
	return func(o *Order, now time.Time) error {
		units := cmp.Or(quantity, o.Quantity)
		switch earlier := o.Redemption(requestID); {
		case earlier.UndoneVersion != 0:
			return reason.RedemptionUndone.Errorf(
				"redemption %q of order %d has been undone; a new one needs a new request_id", requestID, o.OrderID)
		case earlier.Version != 0 && earlier.Quantity != units:
			return o.reused(requestID)
		case earlier.Version != 0:
			return nil
		case o.Recall != nil && o.Recall.Why == SaleCancelled:
			return ErrCancelled
		case o.Status != Paid && o.RefundOrigin != RefundByLapse:
			return o.wrongStatus("be redeemed", Paid)
		case !window.Includes(now), o.Status != Paid:
			return window.refusal(now)
		case quantity == 0 && o.UnusedUnits < o.Quantity: // a till that knows no parts would hand out the whole order
			return reason.Invalid("quantity", "is required once a unit is used or refunded, and must be at most %d", o.UnusedUnits)
		}
		if err := cmp.Or(
			check.Within("quantity", units, 1, o.UnusedUnits),
			checkParts(len(o.Redemptions), units, o.UnusedUnits),
		); err != nil {
			return err
		}
		o.Redemptions = append(o.Redemptions, Redemption{Version: o.Version + 1, RequestID: requestID, Quantity: units, Time: now})
		o.becomeByUnits(now)
		return nil
	}
}

func checkParts(earlier int, units, left int32) error {
	if earlier >= maxParts && units < left {
		return reason.Invalid("quantity", "must be all %d units that are left, since an order has at most %d parts", left, maxParts)
	}
	return nil
}

// UndoRedeem takes back the redemption with this id, and no other. If that makes a refund, alreadySent is for it.
func UndoRedeem(requestID string, alreadySent bool) Step {
	return func(o *Order, now time.Time) error {
		i := o.redemptionIndex(requestID)
		switch {
		case i < 0 && o.RedeemRequestID == "":
			return o.wrongStatus("have its redemption undone", Redeemed)
		case i < 0:
			return reason.NotFound.Errorf("order %d has no redemption %q; its latest is %q", o.OrderID, requestID, o.RedeemRequestID)
		case o.Redemptions[i].UndoneVersion != 0:
			return nil
		case o.isRefunded(i):
			return o.refusedByStatus("redemption %q of order %d has been refunded, and cannot be undone", requestID, o.OrderID)
		case o.undos() >= maxUndos:
			return reason.TooManyUndos.Errorf("order %d has had %d redemptions undone, which is the limit", o.OrderID, maxUndos)
		}
		o.Redemptions = slices.Clone(o.Redemptions)
		o.Redemptions[i].UndoneVersion = o.Version + 1
		o.AddUp()
		switch {
		case o.Recall != nil: // the sweep may have passed it
			recall := *o.Recall
			recall.AlreadySent = alreadySent
			recall.refund(o, now)
		case o.Status == Refunding:
			o.become(Refunding, now)
		default:
			o.become(Paid, now)
		}
		return nil
	}
}

func (o *Order) undos() (n int) {
	for _, r := range o.Redemptions {
		if r.UndoneVersion != 0 {
			n++
		}
	}
	return n
}

// isRefunded reports whether a refund took a unit of this redemption. Each took its used units from the newest before it.
func (o *Order) isRefunded(redemption int) bool {
	taken := make([]int32, len(o.Redemptions))
	for _, refund := range o.Refunds {
		wanted := refund.UsedUnits
		for i, r := range slices.Backward(o.Redemptions) {
			if r.UndoneVersion == 0 && r.Version <= refund.Version {
				units := min(wanted, r.Quantity-taken[i])
				taken[i], wanted = taken[i]+units, wanted-units
			}
		}
	}
	return taken[redemption] > 0
}
