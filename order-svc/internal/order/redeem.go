package order

import (
	"slices"
	"time"

	"github.com/seckill/seckill/pkg/reason"
)

const maxUndos = 20

// Redeem uses up a paid order.
func Redeem(requestID string, window Window) Step {
	return func(o *Order, now time.Time) error {
		switch {
		case o.RedeemRequestID == requestID:
			return nil
		case slices.Contains(o.UndoneRedemptions, requestID):
			return reason.RedemptionUndone.Errorf(
				"redemption %q of order %d has been undone; a new one needs a new request_id", requestID, o.OrderID)
		case o.Recall != nil && o.Recall.Why == SaleCancelled:
			return ErrCancelled
		case o.Status != Paid:
			return o.wrongStatus("be redeemed", Paid)
		case !window.Includes(now):
			return window.refusal(now)
		}
		o.RedeemRequestID, o.UseTime = requestID, now
		o.become(Redeemed, now)
		return nil
	}
}

// UndoRedeem takes back the redemption with this id, and no other.
func UndoRedeem(requestID string) Step {
	return func(o *Order, now time.Time) error {
		switch {
		case slices.Contains(o.UndoneRedemptions, requestID):
			return nil
		case o.Status != Redeemed:
			return o.wrongStatus("have its redemption undone", Redeemed)
		case o.RedeemRequestID != requestID:
			return reason.NotFound.Errorf("order %d has no redemption %q; %q redeemed it", o.OrderID,
				requestID, o.RedeemRequestID)
		case len(o.UndoneRedemptions) >= maxUndos:
			return reason.TooManyUndos.Errorf("order %d has had %d redemptions undone, which is the limit",
				o.OrderID, maxUndos)
		}
		o.UndoneRedemptions, o.RedeemRequestID, o.UseTime = append(o.UndoneRedemptions, requestID), "", time.Time{}
		if o.Recall != nil { // the sweep may have passed it
			o.Recall.refund(o, now)
		} else {
			o.become(Paid, now)
		}
		return nil
	}
}
