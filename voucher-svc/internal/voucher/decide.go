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
	RefusedCancelled
	RefusedBarred
	RefusedOverQuantity
	RefusedOverLimit
	RefusedInsufficientStock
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
	// Bound is the number that a refused quantity ran into.
	Bound int32
}

// Known is what has been looked up for some purchases.
type Known struct {
	// Entries holds every stored entry that has the key or the order id of one of them.
	Entries []Entry
	// Barred holds those of their users who may not buy.
	Barred map[string]bool
}

// Decide answers purchases as if they came one at a time, and returns the entries to append.
func Decide(sale Sale, purchases []Purchase, known Known) (results []Result, appended []Entry) {
	byKey := make(map[Key]*Entry, len(purchases))
	orderIDs := make(map[int64]bool, len(purchases))
	for i, entry := range known.Entries {
		orderIDs[entry.OrderID] = true
		if entry.VoucherID == sale.ID {
			byKey[entry.Key] = &known.Entries[i]
		}
	}
	results = make([]Result, len(purchases))
	appended = make([]Entry, 0, len(purchases))
	for i, purchase := range purchases {
		switch refusal := sale.refusal(purchase, known.Barred[purchase.UserID]); {
		case byKey[purchase.Key] != nil: // first, so that a retry succeeds after a sell-out, the end or a change of terms
			results[i] = Result{Outcome: AlreadyTaken, Entry: byKey[purchase.Key]}
		case refusal.Outcome != 0:
			results[i] = refusal
		case orderIDs[purchase.OrderID]:
			results[i].Outcome = OrderIDInUse
		default:
			appended = append(appended, sale.Take(purchase))
			entry := &appended[len(appended)-1]
			byKey[entry.Key], orderIDs[entry.OrderID] = entry, true
			results[i] = Result{Outcome: Taken, Entry: entry}
		}
	}
	return results, appended
}

// refusal returns the zero Result for a purchase that can have its units.
func (s *Sale) refusal(p Purchase, barred bool) Result {
	switch state := s.State(); {
	case s.Hidden && p.PublicOnly:
		return Result{Outcome: RefusedNotFound}
	case state == Cancelled:
		return Result{Outcome: RefusedCancelled}
	case barred:
		return Result{Outcome: RefusedBarred}
	case p.Quantity > s.MaxQuantity:
		return Result{Outcome: RefusedOverQuantity, Bound: s.MaxQuantity}
	case p.Quantity > s.PerUserLimit-p.HeldUnits: // order-svc has checked a limit that may since have been corrected
		return Result{Outcome: RefusedOverLimit, Bound: s.PerUserLimit}
	case state != OnSale:
		return Result{Outcome: refusals[state]}
	case int64(p.Quantity) > s.Available():
		return Result{Outcome: RefusedInsufficientStock, Bound: int32(s.Available())}
	}
	return Result{}
}

// Take makes the entry of a purchase that has been granted.
func (s *Sale) Take(purchase Purchase) Entry {
	s.RemainingStock -= int64(purchase.Quantity)
	s.LastSequence++
	return Entry{
		Key:         purchase.Key,
		VoucherID:   s.ID,
		Sequence:    s.LastSequence,
		OrderID:     purchase.OrderID,
		RequestID:   purchase.RequestID,
		Quantity:    purchase.Quantity,
		PayValue:    s.PayValue * int64(purchase.Quantity),
		Currency:    s.Currency,
		CreateTime:  s.Now,
		PayDeadline: s.capAtLapse(s.Now.Add(s.PaymentWindow)).Truncate(time.Microsecond),

		TermsVersion:     s.TermsVersion,
		PaymentNotNeeded: s.PaymentNotNeeded,
	}
}
