// Package offer writes where an offer came from into its request id, so that no order needs a column for it.
package offer

import (
	"strconv"
	"strings"
)

// Prefix begins the request id of every offer.
const Prefix = "seckill:offer:"

const (
	drawn  = Prefix + "draw:"
	waited = Prefix + "waitlist:"
)

// Origin is the ticket that an offer was made to.
type Origin struct {
	Ticket int64
	Drawn  bool // the ticket was in the draw
}

// RequestID returns that of the offer's ledger entry and order.
func (o Origin) RequestID() string {
	if o.Drawn {
		return drawn + strconv.FormatInt(o.Ticket, 10)
	}
	return waited + strconv.FormatInt(o.Ticket, 10)
}

// OriginOf is the reverse of RequestID.
func OriginOf(requestID string) (o Origin, isOffer bool) {
	digits, isOffer := strings.CutPrefix(requestID, waited)
	if !isOffer {
		digits, o.Drawn = strings.CutPrefix(requestID, drawn)
		if !o.Drawn {
			return o, false
		}
	}
	ticket, err := strconv.ParseInt(digits, 10, 64)
	return Origin{ticket, o.Drawn}, err == nil
}
