package order

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/limit"
	"github.com/seckill/seckill/internal/metadata"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/pkg/batch"
)

// batchTimeout is more than the four steps' own timeouts together.
const batchTimeout = 20 * time.Second

// Config is what a Seller works with.
type Config struct {
	Orders Orders
	Stock  Stock
	Terms  TermsKeeper
	Locks  Locks
	Limits Limits
	IDs    IDs
	// MaxCancellations is how many dead orders bar a user from a voucher.
	MaxCancellations int
	// MaxQueue is how many purchases may wait for one voucher.
	MaxQueue int
}

// Seller sells units. See [Seller.Place].
type Seller struct {
	Config
	lines *batch.Keyed[line, attempt, outcome]
}

// line is a queue of purchases. Each voucher has one, so that a blocked voucher delays
// no other. A user with a long history gets their own, and delays nobody either.
type line struct {
	voucherID     int64
	longHistoryOf string
}

// NewSeller returns a Seller.
func NewSeller(config Config) *Seller {
	s := &Seller{Config: config}
	options := telemetry.Stage("decrement", batchTimeout)
	options.MaxQueue = config.MaxQueue
	s.lines = batch.NewKeyed(options, s.purchase)
	return s
}

// Request is one call of PlaceOrder.
type Request struct {
	Buyer
	RequestID  string
	Origin     origin.Origin
	VariantID  variant.ID
	Quantity   int32
	Metadata   metadata.Packed
	PublicOnly bool // a hidden voucher does not exist for this caller
}

// Purchase asks the ledger for a buyer's next order.
type Purchase struct {
	Request
	Number  int32
	Held    limit.Holding
	OrderID int64
}

// Decision is the ledger's answer to a Purchase: the entry for its buyer and number,
// whichever request made it, or else a refusal.
type Decision struct {
	Entry   Entry
	Refusal error
}

// Orders is the order database.
type Orders interface {
	// Histories reads with one statement, begun after the call. It cuts a long history short.
	Histories(ctx context.Context, requests []Request) ([]History, error)
	// WholeHistories is slower, and cuts none short.
	WholeHistories(ctx context.Context, requests []Request) ([]History, error)
	// Stored returns an order that a History has named.
	Stored(ctx context.Context, voucherID, id int64) (*Order, error)
	// Save commits each order unless it exists, and returns them as stored.
	Save(ctx context.Context, orders []Order) ([]Order, error)
}

// TermsKeeper stores terms before their first order, so that the order can be redeemed while voucher-svc is down.
type TermsKeeper interface {
	// OrdersFor returns the orders that follow from entries, once their terms are stored.
	OrdersFor(ctx context.Context, entries []Entry) ([]Order, error)
}

// Stock is voucher-svc.
type Stock interface {
	// Snapshot returns a reading that was asked for at or after since.
	Snapshot(ctx context.Context, voucherID int64, since time.Time) (Snapshot, error)
	// Cached returns the last reading, of any age, and how many callers have had it, this one included.
	// That is 0 if there is none, or if Decrement has cast doubt on it.
	Cached(voucherID int64) (_ Snapshot, uses int64)
	// Decrement asks once about one voucher's purchases. If it gets no answer, its error is ErrOutcomeUnknown.
	Decrement(ctx context.Context, purchases []Purchase) ([]Decision, error)
}

// ErrOutcomeUnknown is the failure of Stock.Decrement that is worth another attempt.
var ErrOutcomeUnknown = errors.New("no answer to DecrementStock")

// Locks keeps one user's concurrent calls in line. No promise depends on it. An unlock does not wait for Redis.
type Locks interface {
	// TryLock takes the locks that it can get at once. A user who is listed twice is granted the first.
	TryLock(ctx context.Context, userIDs []string) (granted []bool, unlock func())
	// Lock waits for one lock, or says why it cannot be had.
	Lock(ctx context.Context, userID string) (unlock func(), err error)
}

// Limits refuses a user who calls too often.
type Limits interface {
	Admit(ctx context.Context, userID string) error
}

// IDs draws order ids.
type IDs interface {
	Next(ctx context.Context) (int64, error)
}
