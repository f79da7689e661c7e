package order

import (
	"cmp"

	"github.com/seckill/seckill/internal/limit"
)

// History is what a buyer's orders, dead ones too, say about one request, as of one instant.
type History struct {
	// MadeID is the request's own order, if it has one.
	MadeID int64
	Held   limit.Holding
	// Orders counts them all, and Consecutive those that are numbered 1, 2, 3 from the start. An offer
	// can be stored before an earlier purchase of its user, and so leave a hole for a moment.
	Orders, Consecutive int32
	// CutShort is true if the buyer has more orders than were read.
	CutShort bool
}

// Past is what a History needs of one order.
type Past struct {
	Buyer
	PurchaseNumber, Quantity, ReturnedUnits int32
	OrderID                                 int64
	RequestID                               string
}

// Add counts the buyer's next order, by purchase number.
func (h *History) Add(o Past, requestID string) {
	if o.RequestID == requestID {
		h.MadeID = o.OrderID
	}
	h.Orders++
	if o.PurchaseNumber == h.Orders {
		h.Consecutive++
	}
	h.Held.Add(o.OrderID, o.Quantity, o.ReturnedUnits)
}

// refusal returns why the buyer cannot go on to another order, or nil.
func (h History) refusal(quantity, perUserLimit, maxCancellations int32) error {
	switch {
	case h.MadeID != 0:
		return errStored
	case h.Consecutive < h.Orders: // the ledger has the missing purchase, and it may be this request's
		return nil
	case h.CutShort:
		return errLongHistory
	case h.Held.Units == 0: // voucher-svc refuses a quantity that nobody may have
		return h.Held.CheckCancellations(maxCancellations)
	}
	return cmp.Or(h.Held.Check(quantity, perUserLimit), h.Held.CheckCancellations(maxCancellations))
}
