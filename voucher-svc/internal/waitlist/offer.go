package waitlist

import (
	"cmp"

	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Offers reports whether a sale may make an offer of a variant now.
func Offers(s voucher.Sale, c voucher.Counts) bool {
	return (s.State() == voucher.OnSale || s.State() == voucher.SoldOut) && c.RemainingStock > 0 && c.Waiting > 0
}

// Offer gives the tickets at the head of a variant's queue their turns, and returns the ledger entries to append. It stops at
// the first that it has no unit or order id for. Holdings must cover as many waiting tickets as there are ids.
func (q *Queue) Offer(id variant.ID, head []Ticket, orderIDs []int64) (entries []voucher.Entry) {
	defer q.AddUp()
	c := q.Of(id)
	q.PaymentWindow = cmp.Or(q.OfferWindow, q.PaymentWindow)
	for _, t := range head {
		if t.State == Waiting {
			if !Offers(q.Sale, *c) || len(orderIDs) == 0 {
				break
			}
			held := q.Holdings[t.UserID]
			quantity := min(t.Quantity, q.MaxQuantity, held.Room(q.PerUserLimit), int32(c.RemainingStock))
			if quantity > 0 {
				t.OrderID = orderIDs[0]
				buyer, from := voucher.Buyer{VoucherID: q.ID, UserID: t.UserID}, q.originOf(t)
				entries = append(entries, q.Take(voucher.Purchase{
					Key:     voucher.Key{Buyer: buyer, PurchaseNumber: held.LastNumber + 1},
					OrderID: t.OrderID, VariantID: id, Quantity: quantity, Origin: from, RequestID: from.RequestID(id),
				}))
				q.End(t, Offered)
			} else {
				q.End(t, AtLimit)
			}
			orderIDs = orderIDs[1:]
		}
		c.ServedPosition++
	}
	return entries
}

func (q *Queue) originOf(t Ticket) origin.Origin {
	if t.Number <= q.Of(t.VariantID).Entrants {
		return origin.Origin{Kind: origin.Draw, ID: t.Number}
	}
	return origin.Origin{Kind: origin.Waitlist, ID: t.Number}
}
