package voucher

import "time"

// Outcome is the decision on a purchase. The values are those of the API.
type Outcome int32

// The outcomes. Only Taken takes stock.
const (
	Taken Outcome = iota + 1
	AlreadyTaken
	OrderIDInUse
	RefusedNotFound
	RefusedNotStarted
	RefusedSoldOut
	RefusedPaused
	RefusedEnded
)

var refusals = map[State]Outcome{
	NotStarted: RefusedNotStarted,
	SoldOut:    RefusedSoldOut,
	Paused:     RefusedPaused,
	Ended:      RefusedEnded,
}

// Result answers one purchase. Taken and AlreadyTaken come with an entry.
type Result struct {
	Outcome Outcome
	Entry   *Entry
}

// Decide answers purchases as if they came one at a time, and returns the
// entries to append. Earlier must hold every stored entry that has the key or
// the order id of one of the purchases.
func Decide(sale Sale, purchases []Purchase, earlier []Entry) (results []Result, appended []Entry) {
	byKey := make(map[Key]*Entry, len(purchases))
	orderIDs := make(map[int64]bool, len(purchases))
	for i, entry := range earlier {
		orderIDs[entry.OrderID] = true
		if entry.VoucherID == sale.ID {
			byKey[entry.Key] = &earlier[i]
		}
	}
	results = make([]Result, len(purchases))
	appended = make([]Entry, 0, len(purchases))
	for i, purchase := range purchases {
		switch state := sale.State(); {
		case byKey[purchase.Key] != nil: // first, so that a retry succeeds after a sell-out or the end
			results[i] = Result{AlreadyTaken, byKey[purchase.Key]}
		case sale.Hidden && purchase.PublicOnly:
			results[i].Outcome = RefusedNotFound
		case state != OnSale:
			results[i].Outcome = refusals[state]
		case orderIDs[purchase.OrderID]:
			results[i].Outcome = OrderIDInUse
		default:
			appended = append(appended, sale.take(purchase))
			entry := &appended[len(appended)-1]
			byKey[entry.Key], orderIDs[entry.OrderID] = entry, true
			results[i] = Result{Taken, entry}
		}
	}
	return results, appended
}

func (s *Sale) take(purchase Purchase) Entry {
	s.RemainingStock--
	s.LastSequence++
	return Entry{
		Key:         purchase.Key,
		VoucherID:   s.ID,
		Sequence:    s.LastSequence,
		OrderID:     purchase.OrderID,
		RequestID:   purchase.RequestID,
		PayValue:    s.PayValue,
		Currency:    s.Currency,
		CreateTime:  s.Now,
		PayDeadline: s.Now.Add(s.PaymentWindow).Truncate(time.Microsecond),

		TermsVersion:     s.TermsVersion,
		PaymentNotNeeded: s.PaymentNotNeeded,
	}
}
