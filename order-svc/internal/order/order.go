// Package order holds the purchase protocol and the life of an order. It knows neither gRPC nor SQL.
package order

import (
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/metadata"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/pkg/reason"
)

// Buyer is one user at one voucher's sale.
type Buyer struct {
	VoucherID int64
	UserID    string
}

// Entry is a row of voucher-svc's ledger: the decision from which an order follows. It never changes.
type Entry struct {
	Buyer
	Sequence       int64
	PurchaseNumber int32
	OrderID        int64
	RequestID      string
	Origin         origin.Origin
	VariantID      variant.ID
	Quantity       int32
	CreateTime     time.Time
	// PayDeadline is as it was sold.
	PayDeadline  time.Time
	TermsVersion int32
	Metadata     metadata.Packed
}

// CheckStored fails only if the two databases disagree, as after one was restored from a backup.
func (e Entry) CheckStored(stored Order) error {
	if stored.Buyer != e.Buyer || stored.Sequence != e.Sequence {
		return fmt.Errorf("another order is in the place of entry %d of voucher %d; audit the voucher",
			e.Sequence, e.VoucherID)
	}
	return nil
}

// Order is a ledger entry, the price in its terms, and what has happened since.
type Order struct {
	Entry
	Price
	Status Status
	// Version counts its events, and EventTime is that of the latest after PLACED.
	Version   int32
	EventTime time.Time
	// Deadline is PayDeadline, unless that has been extended.
	Deadline time.Time
	// Extensions are those that may move its Deadline, by their beginning. They are known only to steps.
	Extensions []Extension
	// LapseTime is the end of its voucher's validity, if any, as order-svc last heard it.
	LapseTime time.Time
	// Recall is set if its sale has been cancelled or its user revoked. It too is known only to steps.
	Recall *Recall
	// Reference is what is recorded of the payment that a step is about, if anything. Only that step knows it.
	Reference *RecordedPayment
	// ReturnedUnits are those that it has given up. OwesUnit is set until they are known to be back on sale.
	ReturnedUnits int32
	OwesUnit      bool

	PayType       PayType
	PaymentRef    string
	RedeemCode    string
	ReplacementID int64
	CancelReason  CancelReason
	PayTime       time.Time
	CancelTime    time.Time
	UpdateTime    time.Time
	Balance

	// Each of its records is there from the version that it names, oldest first. An event's order has none.
	Redemptions    []Redemption
	RefundRequests []RefundRequest
	Refunds        []Refund
	// The rest is from the latest of those. See [Order.AddUp].
	RedeemRequestID string
	UseTime         time.Time
	RefundRequestID string
	RefundReason    string
	RefundOrigin    RefundOrigin
	RefundTime      time.Time
}

// New returns the order that follows from entry.
func New(entry Entry, price Price) Order {
	o := Order{Entry: entry, Price: price, Status: Unpaid, Version: 1, Deadline: entry.PayDeadline, UpdateTime: entry.CreateTime}
	if price.PaymentNotNeeded {
		o.Status, o.PayTime, o.UnusedUnits = Paid, entry.CreateTime, entry.Quantity
	}
	return o
}

// NotFound is the error for an order that does not exist, or is another buyer's.
func NotFound(id int64) error {
	return reason.NotFound.Errorf("there is no order %d", id)
}

// Status is an order's place in its life. The values are stored, and are those of the API.
type Status int32

// The statuses.
const (
	Unpaid Status = iota + 1
	Paid
	Redeemed
	Cancelled
	Refunding
	Refunded
)

// Statuses yields them all.
func Statuses(yield func(Status) bool) {
	for status := Unpaid; status <= Refunded && yield(status); {
		status++
	}
}

var statusNames = map[Status]string{
	Unpaid: "UNPAID", Paid: "PAID", Redeemed: "REDEEMED", Cancelled: "CANCELLED",
	Refunding: "REFUNDING", Refunded: "REFUNDED",
}

func (s Status) String() string { return statusNames[s] }

// PayType is how an order was paid. The values are stored, and are those of the API.
type PayType int32

// CancelReason is why an order was cancelled. The values are stored, and are those of the API.
type CancelReason int32

// The reasons for a cancellation.
const (
	ByBuyer CancelReason = iota + 1
	ByShop
	Expired
	SaleCancelled
	Revoked
)

// Position says how far a voucher's ledger is known to have been turned into orders.
type Position struct {
	VoucherID int64
	Settled   int64
	Last      int64
}

// Span is the entries of one ledger from after After through Through.
type Span struct {
	VoucherID      int64
	After, Through int64
}

// Len returns the number of entries, since a ledger has no holes.
func (s Span) Len() int64 { return s.Through - s.After }

// Pages yields the span in pieces that one call can list.
func (s Span) Pages(yield func(Span) bool) {
	for after := s.After; after < s.Through; after += protocol.MaxBatch {
		if !yield(Span{s.VoucherID, after, min(after+protocol.MaxBatch, s.Through)}) {
			return
		}
	}
}

// LedgerPage is what a ledger held in a span at one moment.
type LedgerPage struct {
	Entries []Entry
	// Returned has the units that were back on sale, by sequence number.
	Returned map[int64]int32
	Now      time.Time
}
