package order

import (
	"cmp"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
)

const maxDenials = 20

// RefundRequest asks the shop to refund unused units. Only an order's last can be open.
type RefundRequest struct {
	Version    int32
	ID, Reason string
	Quantity   int32
	// ForAll means that its caller named no quantity.
	ForAll bool
}

func (o *Order) request(id string) *RefundRequest {
	if i := slices.IndexFunc(o.RefundRequests, func(r RefundRequest) bool { return r.ID == id }); i >= 0 {
		return &o.RefundRequests[i]
	}
	return nil
}

func (o *Order) lastRequest() RefundRequest {
	if len(o.RefundRequests) == 0 {
		return RefundRequest{}
	}
	return o.RefundRequests[len(o.RefundRequests)-1]
}

func (o *Order) denials() int {
	approved := func(r RefundRequest) bool { return o.RefundFor(r.ID) != nil }
	return len(slices.DeleteFunc(slices.Clone(o.RefundRequests), approved))
}

// RequestRefund opens a request. A quantity of 0 means all unused units.
func RequestRefund(requestID, why string, quantity int32) Step {
	return func(o *Order, now time.Time) error {
		units := cmp.Or(quantity, o.UnusedUnits)
		switch earlier := o.request(requestID); {
		case earlier != nil && (quantity == 0 && earlier.ForAll || quantity == earlier.Quantity):
			return nil
		case earlier != nil, o.RefundFor(requestID) != nil:
			return o.reused(requestID)
		case o.Status != Paid:
			return o.wrongStatus("ask for a refund", Paid)
		case o.denials() >= maxDenials:
			return reason.TooManyRefunds.Errorf("order %d has been denied a refund %d times, which is the limit", o.OrderID, maxDenials)
		}
		if err := cmp.Or(
			check.Within("quantity", units, 1, o.UnusedUnits),
			checkParts(len(o.Refunds), units, o.UnusedUnits),
		); err != nil {
			return err
		}
		o.RefundRequests = append(o.RefundRequests, RefundRequest{o.Version + 1, requestID, why, units, quantity == 0})
		o.become(Refunding, now)
		return nil
	}
}

// ResolveRefund decides the request with this id, and no other.
func ResolveRefund(requestID string, approve, alreadySent bool) Step {
	return func(o *Order, now time.Time) error {
		request, approved := o.request(requestID), o.RefundFor(requestID) != nil
		open := o.Status == Refunding && o.lastRequest().ID == requestID
		switch {
		case request == nil && !approved && o.RefundRequestID == "":
			return o.wrongStatus("have its refund decided", Refunding)
		case request == nil && !approved:
			return reason.NotFound.Errorf("order %d has no refund request %q", o.OrderID, requestID)
		case open && approve:
			asked := RefundTerms{RequestID: requestID, Reason: request.Reason, AlreadySent: alreadySent}
			o.refund(RefundByRequest, request.Quantity, asked, now)
		case open:
			o.become(Paid, now)
		case approve && !approved:
			return reason.RefundAlreadyDecided.Errorf("refund request %q of order %d was denied, or closed by another refund",
				requestID, o.OrderID)
		case !approve && approved:
			return reason.RefundAlreadyDecided.Errorf("refund request %q of order %d was approved", requestID, o.OrderID)
		}
		return nil
	}
}
