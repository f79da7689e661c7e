package checker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/e2e/chaos/internal/provider"
)

func at(millis int) time.Time { return time.UnixMilli(int64(1_000_000 + millis)) }

type sale struct {
	*Voucher
	calls []Call
	told  *Told
	books *provider.Books
}

// soundSale has two units. Ann and Bob buy them, Bob cancels at 3 s, and Cy gets that unit at 5 s.
func soundSale() *sale {
	s := &sale{Voucher: &Voucher{ID: 1, Initial: 2, Total: 2, Limit: 1, Begin: at(500), End: at(9000)}}
	for _, v := range []struct{ remaining, written int }{{2, 0}, {1, 1005}, {0, 2005}, {1, 3010}, {0, 5005}} {
		s.Versions = append(s.Versions, Version{Remaining: int64(v.remaining), Written: at(v.written), Seen: at(v.written + 10)})
	}
	s.sell(11, "ann", "a", 1000)
	s.sell(12, "bob", "b", 2000)
	s.sell(13, "cy", "c", 5000)
	s.Orders[1].Died, s.Orders[1].Cancelled, s.Ledger[1].Restored = at(3005), true, at(3010)
	s.call(Call{Op: Cancel, User: "bob", Order: 12, Outcome: OK, Dead: true}, 3000)
	return s
}

func (s *sale) call(c Call, start int) {
	c.Voucher, c.Start, c.End = s.ID, at(start), at(start+20)
	s.calls = append(s.calls, c)
}

func (s *sale) sell(order int64, user, request string, start int) {
	s.Ledger = append(s.Ledger, Entry{Order: order, User: user, Request: request, Taken: at(start + 5)})
	s.Orders = append(s.Orders, Order{ID: order, User: user, Request: request, Created: at(start + 5)})
	s.call(Call{Op: Place, User: user, Request: request, Order: order, Outcome: OK}, start)
}

// sellBriefly leaves no trace in the final counts.
func (s *sale) sellBriefly(user, request string, start int) {
	s.sell(14, user, request, start)
	s.Orders[3].Died, s.Ledger[3].Restored = at(start+100), at(start+110)
}

func (s *sale) refuse(user string, why Outcome, order int64, start int) {
	s.call(Call{Op: Place, User: user, Request: "refused", Order: order, Outcome: why}, start)
}

// inSizes makes the two units two variants, and gives Ann, Bob and Cy theirs.
func (s *sale) inSizes(bought ...Variant) {
	s.Variants = map[Variant]*Voucher{1: {ID: s.ID, Variant: 1, Initial: 1, Total: 1}, 2: {ID: s.ID, Variant: 2, Initial: 1, Total: 1}}
	for i, id := range bought {
		s.Orders[i].Variant, s.Ledger[i].Variant, s.calls[i].Variant = id, id, id
	}
}

// keepBooks has Ann pay 500, and get 200 of it back.
func (s *sale) keepBooks() *provider.Books {
	s.Orders[0].PaymentRef, s.Orders[0].Money = "p", Money{500, 200}
	s.Refunds = []StoredRefund{{ID: "11-3", PaymentRef: "p", ProviderRef: "re", Amount: 200}}
	s.books = &provider.Books{
		Charges:   map[string]provider.Charge{"p": {User: "ann", Amount: 500, Returned: 200}},
		Transfers: map[string]provider.Transfer{"11-3": {Ref: "re", Charge: "p", Amount: 200}},
	}
	return s.books
}

func (s *sale) broken() (promises []Promise) {
	if s.Audit == (Audit{}) {
		s.Audit = s.tally()
	}
	for _, v := range Check(s.calls, State{Vouchers: []*Voucher{s.Voucher}, MaxCancellations: 2, Told: s.told, Books: s.books}) {
		promises = append(promises, v.Promise)
	}
	return promises
}

func TestEachDoctoredHistoryBreaksItsPromiseAlone(t *testing.T) {
	for promise, doctors := range map[Promise]map[string]func(*sale){
		ShopsAreApart: {
			"another shop's figures": func(s *sale) { s.call(Call{Op: Pry, Outcome: OK}, 100) },
			"another shop's order":   func(s *sale) { s.call(Call{Op: Pry, Outcome: NotFound, Order: 11}, 100) },
		},
		NoOversell: {
			"one size for another":          func(s *sale) { s.inSizes(1, 1, 2) },
			"a third unit, cancelled later": func(s *sale) { s.sellBriefly("dee", "d", 6000) },
			"two units for the last one": func(s *sale) {
				s.Limit, s.Remaining, s.Orders[2].Quantity, s.Ledger[2].Quantity, s.calls[2].Quantity = 2, -1, 2, 2, 2
			},
			"a part restored unasked": func(s *sale) { s.Ledger[0].Parts = []Return{{at(2500), 1}} },
			"a unit restored early":   func(s *sale) { s.Ledger[1].Restored = at(2500) },
			"a sold unit withdrawn": func(s *sale) {
				s.Adjustments = []Adjustment{{"less", 0, -1, at(6000)}, {"more", 0, +1, at(7000)}}
			},
		},
		NoLostStock: {
			"a unit nowhere":            func(s *sale) { s.Initial, s.Total = 3, 3 },
			"a total out of thin air":   func(s *sale) { s.Total = 3 },
			"a dead order that kept it": func(s *sale) { s.Ledger[1].Restored = time.Time{} },
			"an entry without an order": func(s *sale) {
				s.call(Call{Op: Place, User: "dee", Request: "d", Outcome: Unavailable}, 4000)
				s.Ledger = append(s.Ledger, Entry{Order: 14, User: "dee", Request: "d", Taken: at(4005)})
			},
		},
		LimitHolds: {
			"a second order, cancelled later": func(s *sale) { s.sellBriefly("ann", "again", 4000) },
		},
		OKIsDurable: {
			"a lost order":        func(s *sale) { s.call(Call{Op: Place, User: "dee", Request: "d", Order: 14, Outcome: OK}, 4000) },
			"another's order":     func(s *sale) { s.call(Call{Op: Place, User: "ann", Request: "z", Order: 11, Outcome: OK}, 4000) },
			"a lost payment":      func(s *sale) { s.call(Call{Op: Pay, User: "ann", Request: "p", Order: 11, Outcome: OK}, 4000) },
			"a lost cancellation": func(s *sale) { s.call(Call{Op: Cancel, User: "ann", Order: 11, Outcome: OK}, 4000) },
			"a lost refund":       func(s *sale) { s.call(Call{Op: Refund, User: "ann", Request: "r", Order: 11, Outcome: OK}, 4000) },
			"a lost adjustment":   func(s *sale) { s.call(Call{Op: Adjust, Request: "more", Outcome: OK}, 4000) },
			"an order stored late": func(s *sale) {
				s.call(Call{Op: Get, User: "ann", Order: 11, Outcome: NotFound}, 1030)
			},
		},
		RetryIsSafe: {
			"two orders of one request": func(s *sale) { s.sellBriefly("bob", "b", 4000) },
			"a refused retry":           func(s *sale) { s.call(Call{Op: Place, User: "bob", Request: "b", Outcome: SoldOut}, 6000) },
		},
		TrueRefusal: {
			"sold out too early":          func(s *sale) { s.refuse("dee", SoldOut, 0, 1984) },
			"sold out 251 ms too late":    func(s *sale) { s.refuse("dee", SoldOut, 0, 3020+251) },
			"sold out to a holder":        func(s *sale) { s.refuse("ann", SoldOut, 0, 6000) },
			"not started after the start": func(s *sale) { s.refuse("dee", NotStarted, 0, 500) },
			"ended before the end":        func(s *sale) { s.refuse("dee", Ended, 0, 8979) },
			"never cancelled":             func(s *sale) { s.refuse("dee", SaleCancelled, 0, 4000) },
			"never barred":                func(s *sale) { s.refuse("dee", Barred, 0, 4000) },
			"too few, with enough left":   func(s *sale) { s.refuse("dee", TooFewLeft, 0, 4000) },
			"never paused":                func(s *sale) { s.refuse("dee", Paused, 0, 4000) },
			"a voucher that exists":       func(s *sale) { s.refuse("dee", NotFound, 0, 4000) },
			"ordered, but long cancelled": func(s *sale) { s.refuse("bob", AlreadyOrdered, 12, 3010+251) },
			"ordered by someone else":     func(s *sale) { s.refuse("ann", AlreadyOrdered, 13, 6000) },
			"one cancellation of two":     func(s *sale) { s.refuse("bob", TooManyCancellations, 0, 4000) },
			"no other purchase":           func(s *sale) { s.refuse("dee", InProgress, 0, 4000) },
			"a reason out of place":       func(s *sale) { s.refuse("dee", "ALREADY_PAID", 0, 4000) },
			"a refusal that took a unit":  func(s *sale) { s.calls[2].Outcome, s.calls[2].Order = SoldOut, 0 },
		},
		OneOutcome: {
			"a refunded payment that paid": func(s *sale) {
				s.Orders[2].PaymentRef = "p"
				s.call(Call{Op: Pay, Request: "p", Order: 12, Outcome: OrderCancelled}, 4000)
			},
			"one payment for two orders": func(s *sale) { s.Orders[0].PaymentRef, s.Orders[2].PaymentRef = "p", "p" },
			"a refusal that changed": func(s *sale) {
				s.call(Call{Op: Pay, Request: "p", Order: 12, Outcome: OrderCancelled}, 4000)
				s.call(Call{Op: Pay, Request: "p", Order: 12, Outcome: AlreadyPaid}, 5000)
			},
			"a lost redemption": func(s *sale) { s.call(Call{Op: Redeem, User: "ann", Request: "r", Order: 11, Outcome: OK}, 4000) },
			"two refunds": func(s *sale) {
				s.Orders[0].RefundedBy = []string{"r", "r"}
				s.call(Call{Op: Refund, User: "ann", Request: "r", Order: 11, Outcome: OK}, 4000)
			},
		},
		MoneyAddsUp: {
			"a charge that no order knows": func(s *sale) { s.keepBooks().Charges["q"] = provider.Charge{User: "cy", Amount: 1} },
			"a refund sent twice": func(s *sale) {
				s.keepBooks().Charges["p"] = provider.Charge{User: "ann", Amount: 500, Returned: 400}
			},
			"a refund never sent": func(s *sale) { delete(s.keepBooks().Transfers, "11-3") },
			"a refund left due":   func(s *sale) { s.keepBooks(); s.Refunds[0].Due = true },
			"a complaint":         func(s *sale) { s.keepBooks().Complaints = []string{"too much"} },
			"more than was paid":  func(s *sale) { s.Orders[0].Money = Money{5, 6} },
		},
		ExtensionHolds: {
			"an order's": func(s *sale) {
				s.Orders[1].Expired = true
				s.call(Call{Op: Extend, User: "bob", Order: 12, Until: at(4000), Outcome: OK}, 2500)
			},
			"a voucher's": func(s *sale) {
				s.Orders[1].Expired, s.Orders[1].Deadline = true, at(3000)
				s.call(Call{Op: Extend, Until: at(4000), Outcome: OK}, 1500)
			},
		},
		RecallHolds: {
			"a sale after its cancellation": func(s *sale) { s.call(Call{Op: CancelSale, Outcome: OK}, 4000) },
			"a revoked user's payment": func(s *sale) {
				s.Orders[0].PayTime = at(5000)
				s.call(Call{Op: Revoke, User: "ann", Outcome: OK}, 4000)
			},
			"an order that the sweep left": func(s *sale) {
				s.Orders[0].Status = Paid
				s.call(Call{Op: CancelSale, Outcome: OK, Done: true}, 6000)
			},
			"a paid order after its lapse": func(s *sale) { s.Lapse, s.Orders[0].Status = at(9000), Paid },
			"a lapse before its time": func(s *sale) {
				s.Lapse, s.Refunds = at(9000), []StoredRefund{{ForLapse: true, Created: at(8999)}}
			},
			"another user's order revoked": func(s *sale) {
				s.Orders[1].Recalled = at(3005)
				s.call(Call{Op: Revoke, User: "dee", Outcome: OK}, 2500)
			},
		},
		PlainErrors: {
			"a driver's text": func(s *sale) { s.call(Call{Op: Get, Outcome: Unavailable, Message: "Error 1213: Deadlock"}, 0) },
			"INTERNAL":        func(s *sale) { s.call(Call{Op: Get, Outcome: Internal, Message: "the server failed"}, 0) },
		},
		AuditsConcur: {
			"a miscount": func(s *sale) { s.Audit = s.tally(); s.Audit.Live++ },
		},
	} {
		for name, doctor := range doctors {
			s := soundSale()
			doctor(s)
			assert.Equal(t, []Promise{promise}, s.broken(), name)
		}
	}
}

func TestWhatThePromisesAllowPasses(t *testing.T) {
	for name, change := range map[string]func(*sale){
		"nothing":                    func(*sale) {},
		"two sizes":                  func(s *sale) { s.inSizes(1, 2, 2) },
		"books that agree":           func(s *sale) { s.keepBooks() },
		"sold out during the call":   func(s *sale) { s.refuse("dee", SoldOut, 0, 1985) },
		"sold out 250 ms before":     func(s *sale) { s.refuse("dee", SoldOut, 0, 3020+250) },
		"ordered 250 ms before":      func(s *sale) { s.refuse("bob", AlreadyOrdered, 12, 3010+250) },
		"not started":                func(s *sale) { s.refuse("dee", NotStarted, 0, 499) },
		"ended during the call":      func(s *sale) { s.refuse("dee", Ended, 0, 8980) },
		"a double click":             func(s *sale) { s.refuse("ann", InProgress, 0, 1001) },
		"an order after UNAVAILABLE": func(s *sale) { s.calls[2].Outcome, s.calls[2].End = Unavailable, at(5001) },
		"a retry of a dead order": func(s *sale) {
			s.call(Call{Op: Place, User: "bob", Request: "b", Order: 12, Outcome: OK, Dead: true}, 6000)
		},
	} {
		s := soundSale()
		change(s)
		assert.Empty(t, s.broken(), name)
	}
}
