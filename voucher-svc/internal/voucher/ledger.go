package voucher

import "time"

// Key identifies a purchase within a voucher's ledger. Racing requests of one
// user ask for the same key, and only one of them gets it.
type Key struct {
	UserID         string
	PurchaseNumber int32
}

// Purchase asks for the units of one order.
type Purchase struct {
	Key
	OrderID    int64
	RequestID  string
	PublicOnly bool // a hidden voucher does not exist for this buyer
	Quantity   int32
	HeldUnits  int32 // by the user's earlier purchases
}

// Entry records units leaving stock, with the terms they were sold at.
type Entry struct {
	Key
	VoucherID   int64
	Sequence    int64
	OrderID     int64
	RequestID   string
	Quantity    int32
	PayValue    int64 // for all of them
	Currency    string
	CreateTime  time.Time
	PayDeadline time.Time
	Restored    bool

	TermsVersion     int32
	PaymentNotNeeded bool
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
	InitialStock    int64
	EntryCount      int64
	TakenUnits      int64
	RestoredUnits   int64
	Adjustments     []Adjustment
	// SettlementMissing means that SettledSequence has been lost.
	SettlementMissing bool
}
