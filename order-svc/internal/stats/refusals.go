package stats

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/xtime"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	flushInterval = time.Second
	// maxUnflushed bounds the pairs of a voucher and a reason that are counted between two flushes.
	maxUnflushed = 10_000
)

// counted leaves out NOT_FOUND and bad input, so that only vouchers that exist get a row.
var counted = []reason.Reason{
	reason.SoldOut, reason.SaleNotStarted, reason.SaleEnded, reason.SalePaused,
	reason.AlreadyOrdered, reason.TooManyCancellations, reason.PurchaseInProgress, reason.RateLimited,
	reason.InsufficientStock, reason.SaleCancelled, reason.UserBarred,
}

// Refusals counts refused purchases in memory, and adds them to the database once a second.
type Refusals struct {
	store RefusalStore

	mu        sync.Mutex
	unflushed map[Refusal]int64
}

// Refusal is what refused calls are counted by.
type Refusal struct {
	VoucherID int64
	Reason    reason.Reason
}

// RefusalStore has the counts of all replicas.
type RefusalStore interface {
	AddRefusals(ctx context.Context, calls map[Refusal]int64) error
}

// NewRefusals returns a Refusals, which stores nothing until Run.
func NewRefusals(store RefusalStore) *Refusals {
	return &Refusals{store: store, unflushed: map[Refusal]int64{}}
}

// Note counts a purchase's error if it is a refusal.
func (r *Refusals) Note(voucherID int64, err error) {
	key := Refusal{voucherID, reason.Of(err)}
	if !slices.Contains(counted, key.Reason) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unflushed) < maxUnflushed || r.unflushed[key] > 0 {
		r.unflushed[key]++
	}
}

// Run flushes until ctx ends, and once more then. It is no job, since every replica has its own counts.
func (r *Refusals) Run(ctx context.Context) {
	for ctx.Err() == nil {
		xtime.Sleep(ctx, flushInterval)
		r.flush()
	}
}

// flush drops the counts if it fails: they may have been added all the same.
func (r *Refusals) flush() {
	r.mu.Lock()
	calls := r.unflushed
	r.unflushed = map[Refusal]int64{}
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), 3*flushInterval)
	defer cancel()
	_ = r.store.AddRefusals(ctx, calls)
}
