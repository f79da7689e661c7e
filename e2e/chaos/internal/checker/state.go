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
	Queue       Queue
	Audit       Audit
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
	Quantity      Quantity
	Taken         time.Time
	Restored      time.Time // zero while the unit is out
}

// Order is a stored order.
type Order struct {
	ID            int64
	User, Request string
	Quantity      Quantity
	Created       time.Time
	Paid, Used    time.Time // zero unless it was
	Recalled      bool      // by CancelSale or RevokeOrders
	Died          time.Time // zero while it lives, and once it is consumed
	Cancelled     bool
	PaymentRef    string
	RefundAsked   bool
	Deadline      time.Time
	Expired       bool
	Redemption    string // its request id
	Status        Status
	Price         int64
	Version       int32 // read only if somebody listened
}

func (o *Order) live() bool { return o.Died.IsZero() }

// Audit is the reply of AuditVoucher.
type Audit struct {
	Consistent                                      bool
	Total, Remaining, Entries, Restored, Live, Dead int64
	LiveUnits, ConsumedUnits                        int64
	Consumed, InTransit                             int64
}
