// Package origin says how a ledger entry and its order came about.
package origin

import (
	"fmt"

	"github.com/seckill/seckill/internal/variant"
)

// Kind is a way in which an order comes about. The values are stored, and are those of the API.
type Kind int32

// The kinds.
const (
	Purchase Kind = iota
	Waitlist
	Draw
	Replacement
)

// Origin is a kind, and the ticket that got an offer or the order that was replaced. The zero Origin is a purchase.
type Origin struct {
	Kind Kind
	ID   int64
}

// IsOffer reports whether the order was made for someone in a queue.
func (o Origin) IsOffer() bool { return o.Kind == Waitlist || o.Kind == Draw }

// ReservedPrefixes begin the request ids of the orders that no caller asked for.
var ReservedPrefixes = []string{"seckill:replaces:", "seckill:offer:"}

var prefixes = map[Kind]string{
	Waitlist: "seckill:offer:waitlist:", Draw: "seckill:offer:draw:", Replacement: "seckill:replaces:",
}

// RequestID returns that of an offer or a replacement. So by promise 5, an order has one replacement at most.
func (o Origin) RequestID(variantID variant.ID) string {
	if o.IsOffer() && variantID != 0 { // each variant has a ticket with this number
		return fmt.Sprintf("%s%d:%d", prefixes[o.Kind], variantID, o.ID)
	}
	return fmt.Sprint(prefixes[o.Kind], o.ID)
}
