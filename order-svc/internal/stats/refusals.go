package stats

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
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
	pools mysqldb.Pools

	mu        sync.Mutex
	unflushed map[refusal]int64
}

type refusal struct {
	voucherID int64
	reason    reason.Reason
}

// NewRefusals returns a Refusals, which stores nothing until Run.
func NewRefusals(pools mysqldb.Pools) *Refusals {
	return &Refusals{pools: pools, unflushed: map[refusal]int64{}}
}

// Note counts a purchase's error if it is a refusal.
func (r *Refusals) Note(voucherID int64, err error) {
	key := refusal{voucherID, reason.Of(err)}
	if !slices.Contains(counted, key.reason) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unflushed) < maxUnflushed || r.unflushed[key] > 0 {
		r.unflushed[key]++
	}
}

// Run flushes until ctx ends, and once more then.
func (r *Refusals) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(flushInterval):
		}
		r.flush()
	}
}

// flush drops the counts if it fails: they may have been added all the same.
func (r *Refusals) flush() {
	r.mu.Lock()
	calls := r.unflushed
	r.unflushed = map[refusal]int64{}
	r.mu.Unlock()
	if len(calls) == 0 {
		return
	}
	var args []any
	inKeyOrder := func(a, b refusal) int {
		return cmp.Or(cmp.Compare(a.voucherID, b.voucherID), cmp.Compare(a.reason, b.reason))
	}
	for _, key := range slices.SortedFunc(maps.Keys(calls), inKeyOrder) { // so that replicas cannot deadlock
		args = append(args, key.voucherID, string(key.reason), calls[key])
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*flushInterval)
	defer cancel()
	_, _ = mysqldb.Exec(ctx, r.pools.Background, "INSERT INTO sale_refusals (voucher_id, reason, calls) VALUES "+
		mysqldb.Repeat("(?,?,?)", len(calls))+" ON DUPLICATE KEY UPDATE calls = calls + VALUES(calls)", args...)
}

// Of returns a voucher's refusals over all replicas.
func (r *Refusals) Of(ctx context.Context, voucherID int64) (map[reason.Reason]int64, error) {
	type row struct {
		reason reason.Reason
		calls  int64
	}
	rows, err := mysqldb.Query(ctx, r.pools.Reads, func(r *row) []any { return []any{&r.reason, &r.calls} },
		"SELECT reason, calls FROM sale_refusals WHERE voucher_id = ?", voucherID)
	calls := make(map[reason.Reason]int64, len(rows))
	for _, r := range rows {
		calls[r.reason] = r.calls
	}
	return calls, err
}
