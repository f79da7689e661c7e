package store

import (
	"context"
	"math"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// EntriesToAudit is Entries on the readers' connections.
func (s *Store) EntriesToAudit(ctx context.Context, id, after, through int64) ([]voucher.Entry, time.Time, error) {
	return readEntries(ctx, s.pools.Scans, id, after, through)
}

// Summarize takes no lock. Its figures agree because they are all of one instant.
func (s *Store) Summarize(ctx context.Context, id int64) (summary voucher.Summary, err error) {
	err = mysqldb.AtOneInstant(ctx, s.pools.Scans, func(instant mysqldb.Session) error {
		summary, err = selectOne(ctx, instant, func(s *voucher.Summary) []any {
			return append(voucherFields(&s.Voucher),
				&s.StoredSums.TotalStock, &s.StoredSums.RemainingStock, &s.SettledSequence, &s.SettlementMissing)
		}, func(s *voucher.Summary) *voucher.Sale { return &s.Voucher.Sale },
			voucherColumns+statementTime+", total_stock, remaining_stock, COALESCE(settled_through, 0), settled_through IS NULL"+
				fromVouchers+withSettlements+" WHERE vouchers.id = ?", id)
		if err != nil {
			return err
		}
		summary.Adjustments, err = mysqldb.Query(ctx, instant, adjustmentFields,
			"SELECT "+adjustmentColumns+" FROM adjustments WHERE voucher_id = ? ORDER BY create_time LIMIT ?",
			id, voucher.MaxAdjustments)
		if err != nil {
			return err
		}
		return countEntries(ctx, instant, &summary)
	})
	return summary, err
}

// countEntries goes a window at a time. The last is open, for entries that should not exist.
func countEntries(ctx context.Context, instant mysqldb.Session, summary *voucher.Summary) error {
	type count struct {
		variantID variant.ID
		entries   int64
		voucher.Units
	}
	summary.Ledger = map[variant.ID]voucher.Units{}
	for after, through := int64(0), int64(0); through < math.MaxInt64; after = through {
		through += mysqldb.Window
		if through >= summary.Voucher.LastSequence {
			through = math.MaxInt64
		}
		window, err := mysqldb.Query(ctx, instant, func(c *count) []any { return []any{&c.variantID, &c.entries, &c.Taken, &c.Restored} },
			`SELECT variant_id, COUNT(*), SUM(quantity), SUM(returned_units)
			FROM ledger FORCE INDEX (PRIMARY) WHERE voucher_id = ? AND seq > ? AND seq <= ? GROUP BY variant_id`,
			summary.Voucher.ID, after, through)
		if err != nil {
			return err
		}
		for _, c := range window {
			had := summary.Ledger[c.variantID]
			summary.EntryCount += c.entries
			summary.Ledger[c.variantID] = voucher.Units{Taken: had.Taken + c.Taken, Restored: had.Restored + c.Restored}
		}
	}
	return nil
}
