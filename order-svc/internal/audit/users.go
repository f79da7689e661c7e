package audit

import (
	"slices"

	"github.com/seckill/seckill/internal/limit"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// holding is what has been seen of one user's orders.
type holding struct {
	limit.Holding
	requests []string
}

// repeatBuyers holds the users who have several orders, from their newest order until their first.
// So an audit that goes back in time needs no memory for a user with one order.
type repeatBuyers map[string]holding

func (r *Report) tally(o order.Order) {
	h, repeats := r.repeatBuyers[o.UserID]
	if !repeats && o.PurchaseNumber == 1 && o.Quantity == 1 {
		return
	}
	h.requests = append(h.requests, o.RequestID)
	h.Add(o.OrderID, o.Quantity, o.ReturnedUnits)
	r.repeatBuyers[o.UserID] = h
	if o.PurchaseNumber == 1 {
		r.checkUser(o.UserID)
	}
}

// checkUser can trust counts that were read at different times. Every entry was made
// before the first page was read, so an order that had made room for another is seen dead.
func (r *Report) checkUser(userID string) {
	h, about := r.repeatBuyers[userID], order.Entry{Buyer: order.Buyer{UserID: userID}}
	delete(r.repeatBuyers, userID)
	if h.Room(r.Stock.PerUserLimit) < 0 {
		r.add(OverLimit, about, "user %q holds %d units, and the limit is %d", userID, h.Units, r.Stock.PerUserLimit)
	}
	slices.Sort(h.requests)
	if orders, requests := len(h.requests), len(slices.Compact(h.requests)); requests < orders {
		r.add(DuplicateRequest, about, "user %q has %d orders from %d requests", userID, orders, requests)
	}
}
