package voucher

import "time"

// Outcome is the decision on a purchase. The values are those of the API.
type Outcome int32

// The outcomes. Only Taken takes stock.
const (
	Taken Outcome = iota + 1
	AlreadyTaken
	_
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
	Busy
	RefusedVariantRequired
	RefusedUnknownVariant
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

// IsRefusal reports whether the sale has turned the purchase down.
func (r Result) IsRefusal() bool {
	return r.Outcome >= RefusedNotFound && r.Outcome != Busy
}

// Known is what has been looked up for some purchases.
type Known struct {
	// Entries holds every stored entry that has the key of one of them.
	Entries []Entry
	// Barred holds those of their users who may not buy.
	Barred map[Buyer]bool
}

// Decide answers purchases as if they came one at a time, and returns the entries to append.
// A purchase of any other voucher than those that are locked is Busy.
func Decide(locked []Sale, purchases []Purchase, known Known) (results []Result, appended []Entry) {
	sales := make(map[int64]*Sale, len(locked))
	for _, sale := range locked {
		sale.Detach()
		sales[sale.ID] = &sale
	}
	byKey := make(map[Key]*Entry, len(purchases))
	for i, entry := range known.Entries {
		byKey[entry.Key] = &known.Entries[i]
	}
	results = make([]Result, len(purchases))
	appended = make([]Entry, 0, len(purchases))
	for i, purchase := range purchases {
		sale := sales[purchase.VoucherID]
		if sale == nil {
			results[i].Outcome = Busy
			continue
		}
		switch refusal := sale.refusal(purchase, known.Barred[purchase.Buyer]); {
		case byKey[purchase.Key] != nil: // first, so that a retry succeeds after a sell-out, the end or a change of terms
			results[i] = Result{Outcome: AlreadyTaken, Entry: byKey[purchase.Key]}
		case refusal.Outcome != 0:
			results[i] = refusal
		default:
			appended = append(appended, sale.Take(purchase))
			entry := &appended[len(appended)-1]
			byKey[entry.Key] = entry
			results[i] = Result{Outcome: Taken, Entry: entry}
		}
	}
	return results, appended
}

// refusal returns the zero Result for a purchase that can have its units.
func (s *Sale) refusal(p Purchase, barred bool) Result {
	c := s.Of(p.VariantID)
	switch {
	case s.Hidden && p.PublicOnly:
		return Result{Outcome: RefusedNotFound}
	case c == nil && p.VariantID == 0:
		return Result{Outcome: RefusedVariantRequired}
	case c == nil:
		return Result{Outcome: RefusedUnknownVariant}
	}
	switch state := s.StateOf(*c); {
	case state == Cancelled:
		return Result{Outcome: RefusedCancelled}
	case barred:
		return Result{Outcome: RefusedBarred}
	case p.Quantity > s.MaxQuantity:
		return Result{Outcome: RefusedOverQuantity, Bound: s.MaxQuantity}
	case p.Quantity > p.Held.Room(s.PerUserLimit): // order-svc has checked a limit that may since have been corrected
		return Result{Outcome: RefusedOverLimit, Bound: s.PerUserLimit}
	case state != OnSale:
		return Result{Outcome: refusals[state]}
	case int64(p.Quantity) > c.Available():
		return Result{Outcome: RefusedInsufficientStock, Bound: int32(c.Available())}
	}
	return Result{}
}

// RefusesAnyone reports whether a buyer with no order could be refused for the sale's own state.
func (s Sale) RefusesAnyone() bool {
	for _, c := range s.EachVariant {
		if c.Available() < int64(s.MaxQuantity) {
			return true
		}
	}
	return s.State() != OnSale || s.Hidden
}

// Take makes the entry of a purchase that has been granted.
func (s *Sale) Take(purchase Purchase) Entry {
	c := s.Of(purchase.VariantID)
	c.RemainingStock, c.WasSold = c.RemainingStock-int64(purchase.Quantity), true
	s.LastSequence++
	return Entry{
		Key:          purchase.Key,
		Sequence:     s.LastSequence,
		OrderID:      purchase.OrderID,
		RequestID:    purchase.RequestID,
		VariantID:    purchase.VariantID,
		Quantity:     purchase.Quantity,
		Origin:       purchase.Origin,
		Metadata:     purchase.Metadata,
		TermsVersion: s.TermsVersion,
		CreateTime:   s.Now,
		PayDeadline:  s.capAtLapse(s.Now.Add(s.PaymentWindow)).Truncate(time.Microsecond),
	}
}
