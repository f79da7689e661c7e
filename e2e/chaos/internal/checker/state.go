package checker

import "time"

// State is what the two databases hold, and what the product says of them.
type State struct {
	Vouchers         []*Voucher
	MaxCancellations int
	Told             *Told // nil if nobody listened
}

// Voucher is one sale with all its rows.
type Voucher struct {
	ID                        int64
	Initial, Total, Remaining int64
	Begin, End                time.Time
	Limit                     int

	Versions    []Version // oldest first
	Adjustments []Adjustment
	Ledger      []Entry
	Orders      []Order
	Audit       Audit
}

// Version is a voucher's row as one transaction left it. The commit came between Written and Seen.
type Version struct {
	Remaining     int64
	Paused        bool
	Written, Seen time.Time
}

// Adjustment is a change to the total stock.
type Adjustment struct {
	Request string
	Delta   int64
	At      time.Time
}

// Entry is a unit that left stock.
type Entry struct {
	Order         int64
	User, Request string
	Taken         time.Time
	Restored      time.Time // zero while the unit is out
}

// Order is a stored order.
type Order struct {
	ID            int64
	User, Request string
	Created       time.Time
	Died          time.Time // zero while it lives, and once it is consumed
	Cancelled     bool
	PaymentRef    string
	RefundAsked   bool
	Deadline      time.Time
	Expired       bool
	Redemption    string // its request id
	Status        Status
	Price         int64
	Version       int32 // read only if somebody listened, since the last release has none
}

func (o *Order) live() bool { return o.Died.IsZero() }

// Audit is the reply of AuditVoucher.
type Audit struct {
	Consistent                                      bool
	Total, Remaining, Entries, Restored, Live, Dead int64
	Consumed, InTransit                             int64
}
