// Package limit is the per-user limit, for purchases, replacements, joins, offers and audits alike.
//
// A user holds the units of all their entries, less those that were returned. An order has that figure from the
// moment at which it gives its units up, and the ledger once RestoreStock has brought it. A purchase goes by the orders,
// so that units on their way back do not count. A queue goes by the ledger.
package limit

import (
	"fmt"
	"strconv"

	"github.com/seckill/seckill/pkg/reason"
)

// Holding is what one user's entries for one voucher add up to.
type Holding struct {
	Units int32
	// NewestOrder is of those that still hold a unit, and GivenUp counts the others.
	NewestOrder int64
	GivenUp     int32
}

// Add counts an entry that is newer than those before it.
func (h *Holding) Add(orderID int64, quantity, returnedUnits int32) {
	h.Units += quantity - returnedUnits
	if returnedUnits < quantity {
		h.NewestOrder = orderID
	} else {
		h.GivenUp++
	}
}

// Room returns how many more units the user may have. It is negative only if the limit has been broken.
func (h Holding) Room(perUserLimit int32) int32 { return perUserLimit - h.Units }

// Check refuses a quantity for which there is no room.
func (h Holding) Check(quantity, perUserLimit int32) error {
	if quantity <= h.Room(perUserLimit) {
		return nil
	}
	return h.Refusal(perUserLimit)
}

// Refusal is what a user hears who has asked for too many.
func (h Holding) Refusal(perUserLimit int32) error {
	if h.Units == 0 {
		return reason.Invalid("quantity", "must be at most %d, this voucher's per_user_limit", perUserLimit)
	}
	refusal := reason.AlreadyOrdered.Errorf("this user has reached the limit of %d for this voucher, with order %d",
		perUserLimit, h.NewestOrder)
	refusal.Metadata = map[string]string{"order_id": strconv.FormatInt(h.NewestOrder, 10)}
	if room := h.Room(perUserLimit); room > 0 {
		refusal.Message = fmt.Sprintf("this user holds %d of the %d units that are allowed, and can buy %d more",
			h.Units, perUserLimit, room)
		refusal.Metadata["allowed"] = strconv.Itoa(int(room))
	}
	return refusal
}

// CheckCancellations refuses a user who has given up too many orders.
func (h Holding) CheckCancellations(most int32) error {
	if h.GivenUp < most {
		return nil
	}
	return reason.TooManyCancellations.Errorf(
		"this user has had %d orders for this voucher cancelled or refunded, and cannot buy it again", h.GivenUp)
}
