package order

import (
	"fmt"
	"strconv"

	"github.com/seckill/seckill/pkg/reason"
)

// History is what a buyer's orders, dead ones too, say about one request, as of one instant.
type History struct {
	// Made is the request's own order, if it has one.
	Made *Order
	Held Holding
	Dead int
	// Orders counts them all, and Consecutive those that are numbered 1, 2, 3 from the start. An offer
	// can be stored before an earlier purchase of its user, and so leave a hole for a moment.
	Orders, Consecutive int32
	// CutShort is true if the buyer has more orders than were read.
	CutShort bool
}

// Holding is what counts toward a buyer's limit: the units of their live and consumed orders.
type Holding struct {
	Units       int32
	NewestOrder int64
}

// Add counts the buyer's next order, by purchase number.
func (h *History) Add(o *Order, requestID string) {
	if o.RequestID == requestID {
		h.Made = o
	}
	h.Orders++
	if o.PurchaseNumber == h.Orders {
		h.Consecutive++
	}
	if o.Dead() {
		h.Dead++
	} else {
		h.Held = Holding{h.Held.Units + o.Quantity, max(h.Held.NewestOrder, o.OrderID)}
	}
}

// refusal returns why the buyer cannot go on to another order, or nil.
func (h History) refusal(quantity, perUserLimit int32, maxCancellations int) error {
	switch {
	case h.Consecutive < h.Orders: // the ledger has the missing purchase, and it may be this request's
		return nil
	case h.CutShort:
		return errLongHistory
	case h.Held.Units > 0 && h.Held.Units+quantity > perUserLimit:
		return h.Held.OverLimit(perUserLimit)
	case h.Dead >= maxCancellations:
		return reason.TooManyCancellations.Errorf(
			"this user has had %d orders for this voucher cancelled or refunded, and cannot buy it again", h.Dead)
	}
	return nil
}

// OverLimit refuses a purchase that would take the buyer past their limit.
func (h Holding) OverLimit(limit int32) error {
	if h.Units == 0 {
		return reason.Invalid("quantity", "must be at most %d, this voucher's per_user_limit", limit)
	}
	refusal := reason.AlreadyOrdered.Errorf("this user has reached the limit of %d for this voucher, with order %d",
		h.Units, h.NewestOrder)
	refusal.Metadata = map[string]string{"order_id": strconv.FormatInt(h.NewestOrder, 10)}
	if allowed := limit - h.Units; allowed > 0 {
		refusal.Message = fmt.Sprintf("this user holds %d of the %d units that are allowed, and can buy %d more",
			h.Units, limit, allowed)
		refusal.Metadata["allowed"] = strconv.Itoa(int(allowed))
	}
	return refusal
}
