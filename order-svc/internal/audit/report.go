package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// maxListed bounds a report's discrepancies of one kind.
const maxListed = 100

// Kind is a kind of damage. The values are those of the API, which describes each.
type Kind int32

// The kinds.
const (
	Oversold Kind = iota + 1
	StockMismatch
	TotalMismatch
	LedgerGap
	MissingOrder
	OrderWithoutEntry
	OrderMismatch
	LiveOrderRestored
	UnitNotRestored
	StuckInTransit
	OverLimit
	DuplicateRequest
	MissingSettlement
	PaymentMismatch
	RefundMismatch
	OverRefunded
)

// Discrepancy is one piece of damage.
type Discrepancy struct {
	Kind    Kind
	Detail  string
	OrderID int64
	UserID  string
}

// Stock is voucher-svc's account of a voucher, as of one instant.
type Stock struct {
	order.Position
	// Total and Remaining are as the voucher's own row has them.
	Total, Remaining int64
	Entries          int64
	PerUserLimit     int32
	// Accounts has one for each variant. A voucher without variants is its own variant 0.
	Accounts          []*Account
	Adjustments       []Adjustment
	SettlementMissing bool
}

// Account is one variant's units.
type Account struct {
	VariantID                 variant.ID
	Name                      string
	Price                     order.Price
	Initial, Total, Remaining int64
	Taken, Restored           int64
	// The audit counts these two from the orders.
	Live, Consumed int64
}

// of returns an empty Account for a variant that has none.
func (s Stock) of(id variant.ID) *Account {
	if i := slices.IndexFunc(s.Accounts, func(a *Account) bool { return a.VariantID == id }); i >= 0 {
		return s.Accounts[i]
	}
	return &Account{}
}

// Sum adds up the accounts.
func (s Stock) Sum() (sum Account) {
	for _, a := range s.Accounts {
		sum.Total, sum.Remaining = sum.Total+a.Total, sum.Remaining+a.Remaining
		sum.Taken, sum.Restored = sum.Taken+a.Taken, sum.Restored+a.Restored
	}
	return sum
}

// Adjustment is one change to a voucher's total stock.
type Adjustment struct {
	RequestID  string
	VariantID  variant.ID
	Delta      int64
	CreateTime time.Time
}

// Report is what an audit found.
type Report struct {
	Stock                          Stock
	LiveOrders, DeadOrders         int64
	ConsumedOrders                 int64
	LiveUnits, ConsumedUnits       int64
	PendingOrders, PendingRestores int64 // in units
	PaidAmount, RefundedAmount     int64
	DueRefunds, UnmatchedPayments  int64
	DiscrepancyCount               int64
	Discrepancies                  []Discrepancy

	listed       [OverRefunded + 1]int
	repeatBuyers repeatBuyers
}

func (r *Report) add(kind Kind, about order.Entry, format string, args ...any) {
	r.DiscrepancyCount++
	if r.listed[kind] < maxListed {
		r.listed[kind]++
		r.Discrepancies = append(r.Discrepancies, Discrepancy{
			kind, fmt.Sprintf(format, args...), about.OrderID, about.UserID,
		})
	}
}
