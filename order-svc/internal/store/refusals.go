package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/pkg/reason"
)

// AddRefusals implements stats.RefusalStore.
func (s *Store) AddRefusals(ctx context.Context, calls map[stats.Refusal]int64) error {
	// In the order of the key, so that replicas cannot deadlock.
	keys := slices.SortedFunc(maps.Keys(calls), func(a, b stats.Refusal) int {
		return cmp.Or(cmp.Compare(a.VoucherID, b.VoucherID), cmp.Compare(a.Reason, b.Reason))
	})
	rows := xslices.Map(keys, func(r stats.Refusal) mysqldb.Row { return mysqldb.Row{r.VoucherID, r.Reason, calls[r]} })
	_, err := mysqldb.InsertRows(ctx, s.pools.Background, "refusal_counts (voucher_id, reason, calls)", rows,
		"calls = calls + VALUES(calls)")
	return err
}

// Refusals returns a voucher's refused calls over all replicas.
func (s *Store) Refusals(ctx context.Context, voucherID int64) (map[reason.Reason]int64, error) {
	type row struct {
		reason reason.Reason
		calls  int64
	}
	rows, err := mysqldb.Query(ctx, s.pools.Reads, func(r *row) []any { return []any{&r.reason, &r.calls} },
		"SELECT reason, calls FROM refusal_counts WHERE voucher_id = ?", voucherID)
	calls := make(map[reason.Reason]int64, len(rows))
	for _, r := range rows {
		calls[r.reason] = r.calls
	}
	return calls, err
}
