package checker

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/seckill/seckill/e2e/chaos/internal/provider"
)

// State is what the two databases hold, and what the product says of them.
type State struct {
	Vouchers         []*Voucher
	MaxCancellations int
	Told             *Told           // nil if nobody listened
	Statement        map[int64]Money // by voucher; likewise
	Books            *provider.Books // nil if the payments were made up
}

// Voucher is one sale with all its rows.
type Voucher struct {
	ID                        int64
	Initial, Total, Remaining int64
	Begin, End                time.Time
	Lapse                     time.Time // zero unless its unused units are refunded then
	Limit                     int

	// Variants have their own stock, versions and queue. The other rows are their voucher's.
	Variants map[Variant]*Voucher
	Variant  Variant

	Versions    []Version // oldest first
	Adjustments []Adjustment
	Ledger      []Entry
	Orders      []Order
	Refunds     []StoredRefund
	Queue       Queue
	Audit       Audit
}

// Variant is a variant's id, or 0.
type Variant int32

// stockOf returns what a call for the variant draws on.
func (v *Voucher) stockOf(id Variant) *Voucher { return cmp.Or(v.Variants[id], v) }

// stocks returns each part of the voucher that has a stock of its own, with the rows that belong to it.
func (v *Voucher) stocks() []*Voucher {
	if len(v.Variants) == 0 {
		return []*Voucher{v}
	}
	for id, part := range v.Variants {
		part.Adjustments = slices.DeleteFunc(slices.Clone(v.Adjustments), func(a Adjustment) bool { return a.Variant != id })
		part.Ledger = slices.DeleteFunc(slices.Clone(v.Ledger), func(e Entry) bool { return e.Variant != id })
		part.Orders = slices.DeleteFunc(slices.Clone(v.Orders), func(o Order) bool { return o.Variant != id })
	}
	return slices.Collect(maps.Values(v.Variants))
}

// Version is a voucher's row as one transaction left it. The commit came between Written and Seen.
type Version struct {
	Remaining       int64 // less what waiters want
	Paused, Undrawn bool
	Written, Seen   time.Time
}

// Adjustment is a change to the total stock.
type Adjustment struct {
	Request string
	Variant Variant
	Delta   int64
	At      time.Time
}

// Quantity is a number of units. As in the API, 0 means 1.
type Quantity int32

func (q Quantity) units() int64 { return max(int64(q), 1) }

// Entry is units that left stock.
type Entry struct {
	Order         int64
	User, Request string
	Variant       Variant
	Quantity      Quantity
	Taken         time.Time
	Restored      time.Time // zero while a unit is out
	Parts         []Return  // those that came back before that
}

// Order is a stored order.
type Order struct {
	ID            int64
	User, Request string
	Variant       Variant
	Quantity      Quantity
	Created       time.Time
	PayTime, Used time.Time // zero unless it was
	Recalled      time.Time // by CancelSale or RevokeOrders
	Died          time.Time // when it gave up its last unit; zero if it has one, or has consumed one
	Parts         []Return  // the units that it gave up before that
	RefundedUnits int64
	Money
	Cancelled   bool
	PaymentRef  string
	RefundAsked bool
	Deadline    time.Time
	Expired     bool
	Redemptions []string // the request ids of those that stand
	RefundedBy  []string // likewise
	Status      Status
	Price       int64
	Version     int32 // read only if somebody listened
}

// Money is what an order was paid, and what has become its refunds.
type Money struct{ Paid, Refunded int64 }

// StoredRefund is a row of refunds that owes a sum.
type StoredRefund struct {
	ID, PaymentRef, ProviderRef string
	Amount                      int64
	Due, ForLapse               bool
	Created                     time.Time
}

// Return is some units that went back at once.
type Return struct {
	At    time.Time
	Units int64
}

func unitsBy(t time.Time, returns []Return) (units int64) {
	for _, r := range returns {
		if !r.At.After(t) {
			units += r.Units
		}
	}
	return units
}

func withLast(parts []Return, all Quantity, last time.Time) []Return {
	if last.IsZero() {
		return parts
	}
	return append(parts[:len(parts):len(parts)], Return{last, all.units() - unitsBy(never, parts)})
}

func (o *Order) returns() []Return { return withLast(o.Parts, o.Quantity, o.Died) }

func (e *Entry) returns() []Return { return withLast(e.Parts, e.Quantity, e.Restored) }

func (o *Order) live() bool { return o.Died.IsZero() }

// Audit is the reply of AuditVoucher.
type Audit struct {
	Consistent                                      bool
	Total, Remaining, Entries, Restored, Live, Dead int64
	LiveUnits, ConsumedUnits                        int64
	Paid, Refunded                                  int64
	Consumed, InTransit                             int64
}
