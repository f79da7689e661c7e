package order

import (
	"context"
	"errors"
	"time"
)

// Seller sells units. See [Seller.Place].
type Seller struct {
	Orders Orders
	Stock  Stock
	Locks  Locks
	Limits Limits
	IDs    IDs
	// MaxCancellations is how many dead orders bar a user from a voucher.
	MaxCancellations int
}

// Request is one call of PlaceOrder.
type Request struct {
	Buyer
	RequestID  string
	PublicOnly bool // a hidden voucher does not exist for this caller
}

// Purchase asks the ledger for a buyer's next unit.
type Purchase struct {
	Request
	Number  int32
	OrderID int64
}

// Orders is the order database.
type Orders interface {
	// History reads with one statement, begun after the call.
	History(ctx context.Context, buyer Buyer) (History, error)
	// Save commits the entry's order unless it exists, and returns the order as stored.
	Save(ctx context.Context, entry Entry) (Order, error)
}

// Stock is voucher-svc.
type Stock interface {
	// Snapshot returns a reading that was asked for at or after since.
	Snapshot(ctx context.Context, voucherID int64, since time.Time) (Snapshot, error)
	// Decrement makes one attempt. It returns the ledger's entry for the buyer and the purchase
	// number, whichever request made it, or a refusal, ErrOrderIDInUse or ErrOutcomeUnknown.
	Decrement(ctx context.Context, purchase Purchase) (Entry, error)
}

// The failures of Stock.Decrement that are worth another attempt.
var (
	ErrOrderIDInUse   = errors.New("the order id is in use")
	ErrOutcomeUnknown = errors.New("no answer to DecrementStock")
)

// Locks keeps one user's concurrent calls in line. No promise depends on it.
type Locks interface {
	Lock(ctx context.Context, userID string) (unlock func(), err error)
}

// Limits refuses a user who calls too often.
type Limits interface {
	Admit(ctx context.Context, userID string) error
}

// IDs draws order ids, which repeat only if Redis loses its data.
type IDs interface {
	Next(ctx context.Context) (int64, error)
}
