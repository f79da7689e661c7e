package order

import (
	"strconv"

	"github.com/seckill/seckill/pkg/reason"
)

// History is all of one buyer's orders, dead ones too, as of one instant.
type History []Order

func (h History) madeBy(requestID string) (Order, bool) {
	for _, o := range h {
		if o.RequestID == requestID {
			return o, true
		}
	}
	return Order{}, false
}

// refusal returns why the buyer may not have another order, or nil.
func (h History) refusal(perUserLimit, maxCancellations int) error {
	var live, dead int
	var newest int64
	for _, o := range h {
		if o.Status.Dead() {
			dead++
		} else {
			live++
			newest = max(newest, o.OrderID)
		}
	}
	switch {
	case live > 0 && live >= perUserLimit:
		refusal := reason.AlreadyOrdered.Errorf("this user has reached the limit of %d for this voucher, with order %d", live, newest)
		refusal.Metadata = map[string]string{"order_id": strconv.FormatInt(newest, 10)}
		return refusal
	case dead >= maxCancellations:
		return reason.TooManyCancellations.Errorf("this user has had %d orders for this voucher cancelled or refunded, and cannot buy it again", dead)
	}
	return nil
}

func (h History) nextPurchaseNumber() int32 {
	var last int32
	for _, o := range h {
		last = max(last, o.PurchaseNumber)
	}
	return last + 1
}
