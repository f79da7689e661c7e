package voucher

import (
	"time"

	"github.com/seckill/seckill/internal/limit"
	"github.com/seckill/seckill/internal/metadata"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/variant"
)

// Buyer is one user at one voucher's sale.
type Buyer struct {
	VoucherID int64
	UserID    string
}

// Key identifies a purchase. Racing requests of one user ask for the same key, and only one of them gets it.
type Key struct {
	Buyer
	PurchaseNumber int32
}

// Purchase asks for the units of one order.
type Purchase struct {
	Key
	OrderID    int64
	RequestID  string
	Origin     origin.Origin
	PublicOnly bool // a hidden voucher does not exist for this buyer
	VariantID  variant.ID
	Quantity   int32
	Metadata   metadata.Packed
	// Held is by the user's entries with lower numbers. While this number is free, they have no others.
	Held limit.Holding
}

// Entry records units leaving stock, and the terms that they were sold at.
type Entry struct {
	Key
	Sequence      int64
	OrderID       int64
	RequestID     string
	Origin        origin.Origin
	VariantID     variant.ID
	Quantity      int32
	TermsVersion  int32
	CreateTime    time.Time
	PayDeadline   time.Time
	ReturnedUnits int32
	Metadata      metadata.Packed
}

// Return says how many of an entry's units have come back in all.
type Return struct {
	Sequence, OrderID int64
	Units             int32
}

// Version names one version of a voucher's terms, for one variant.
type Version struct {
	VoucherID int64
	Number    int32
	VariantID variant.ID
}

// Position says how far a ledger has been turned into orders.
type Position struct {
	VoucherID       int64
	SettledSequence int64
	LastSequence    int64
}

// Snapshot is a sale and how far its ledger is settled.
type Snapshot struct {
	Sale
	SettledSequence int64
	// UnsettledUsers has the user of each entry past SettledSequence, or of none.
	UnsettledUsers []string
}

// Position returns the position of the snapshot's ledger.
func (s Snapshot) Position() Position {
	return Position{VoucherID: s.ID, SettledSequence: s.SettledSequence, LastSequence: s.LastSequence}
}

// Summary is what an audit needs from the voucher's side, as of one instant.
type Summary struct {
	Voucher         Voucher
	SettledSequence int64
	EntryCount      int64
	// StoredSums are the counts in the voucher's own row.
	StoredSums Counts
	// Ledger has what each variant's entries come to.
	Ledger      map[variant.ID]Units
	Adjustments []Adjustment
	// SettlementMissing means that SettledSequence has been lost.
	SettlementMissing bool
}

// Units are those that some entries have taken, and those of them that went back on sale.
type Units struct{ Taken, Restored int64 }
