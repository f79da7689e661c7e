package waitlist

import (
	"cmp"

	"github.com/seckill/seckill/internal/offer"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Offers reports whether a sale may make an offer now.
func Offers(s voucher.Sale) bool {
	return (s.State() == voucher.OnSale || s.State() == voucher.SoldOut) && s.RemainingStock > 0
}

// Offer gives the tickets at the head of the queue their turns, and returns the ledger entries to append. It stops at
// the first that it has no unit or order id for. Holdings must cover as many waiting tickets as there are ids.
func (q *Queue) Offer(head []Ticket, orderIDs []int64) (entries []voucher.Entry) {
	q.PaymentWindow = cmp.Or(q.OfferWindow, q.PaymentWindow)
	for _, t := range head {
		if t.State == Waiting {
			if !Offers(q.Sale) || len(orderIDs) == 0 {
				break
			}
			held := q.Holdings[t.UserID]
			if quantity := min(t.Quantity, q.MaxQuantity, q.PerUserLimit-held.Units,
				int32(q.RemainingStock)); quantity > 0 {
				t.OrderID = orderIDs[0]
				entries = append(entries, q.Take(voucher.Purchase{
					Key:     voucher.Key{UserID: t.UserID, PurchaseNumber: held.LastNumber + 1},
					OrderID: t.OrderID, Quantity: quantity,
					RequestID: offer.Origin{Ticket: t.Number, Drawn: t.Number <= q.Entrants}.RequestID(),
				}))
				q.End(t, Offered)
			} else {
				q.End(t, AtLimit)
			}
			orderIDs = orderIDs[1:]
		}
		q.ServedPosition++
	}
	return entries
}
