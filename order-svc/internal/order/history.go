package order

import (
	"strconv"

	"github.com/seckill/seckill/pkg/reason"
)

// History is what a buyer's orders, dead ones too, say about one request, as of one instant.
type History struct {
	// Made is the request's own order, if it has one.
	Made       *Order
	Live, Dead int // a consumed order counts as live
	NewestLive int64
	LastNumber int32
	// CutShort is true if the buyer has more orders than were read.
	CutShort bool
}

// Add counts one of the buyer's orders.
func (h *History) Add(o *Order, requestID string) {
	if o.RequestID == requestID {
		h.Made = o
	}
	if h.LastNumber = max(h.LastNumber, o.PurchaseNumber); o.Dead() {
		h.Dead++
	} else {
		h.Live, h.NewestLive = h.Live+1, max(h.NewestLive, o.OrderID)
	}
}

// refusal returns why the buyer cannot go on to another order, or nil.
func (h History) refusal(perUserLimit, maxCancellations int) error {
	switch {
	case h.CutShort:
		return errLongHistory
	case h.Live > 0 && h.Live >= perUserLimit:
		refusal := reason.AlreadyOrdered.Errorf("this user has reached the limit of %d for this voucher, with order %d", h.Live, h.NewestLive)
		refusal.Metadata = map[string]string{"order_id": strconv.FormatInt(h.NewestLive, 10)}
		return refusal
	case h.Dead >= maxCancellations:
		return reason.TooManyCancellations.Errorf("this user has had %d orders for this voucher cancelled or refunded, and cannot buy it again", h.Dead)
	}
	return nil
}
