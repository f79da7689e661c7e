package audit

import (
	"fmt"
	"time"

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
	Initial, Total, Remaining int64
	Entries                   int64
	Taken, Restored           int64 // in units
	PerUserLimit              int32
	Price                     order.Price
	Adjustments               []Adjustment
	SettlementMissing         bool
}

// Adjustment is one change to a voucher's total stock.
type Adjustment struct {
	RequestID  string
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
