package store

import (
	"context"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// maxNamedUsers bounds the unsettled entries whose users one call of Snapshots names.
const maxNamedUsers = 2000

// Snapshots returns the sales that exist among ids.
func (s *Store) Snapshots(ctx context.Context, ids []int64) ([]voucher.Snapshot, error) {
	snapshots, err := readSnapshots(ctx, s.pools.Sale, ids)
	if err == nil && slices.ContainsFunc(snapshots, func(s voucher.Snapshot) bool { return s.VariantCount > 0 }) {
		// Otherwise a user could take a variant's last unit between the two reads, and be missing from those in transit.
		err = mysqldb.AtOneInstant(ctx, s.pools.Sale, func(instant mysqldb.Session) (err error) {
			if snapshots, err = readSnapshots(ctx, instant, ids); err != nil {
				return err
			}
			return addVariants(ctx, instant, snapshots, func(s *voucher.Snapshot) *voucher.Sale { return &s.Sale })
		})
	}
	if err != nil {
		return nil, err
	}
	return snapshots, s.nameUnsettledUsers(ctx, snapshots)
}

func readSnapshots(ctx context.Context, session mysqldb.Session, ids []int64) ([]voucher.Snapshot, error) {
	return mysqldb.Query(ctx, session,
		func(s *voucher.Snapshot) []any { return append(saleFields(&s.Sale), &s.SettledSequence) },
		"SELECT "+saleColumns+statementTime+
			", COALESCE(settled_through, 0) FROM vouchers"+withSettlements+" WHERE vouchers.id IN (?)", ids)
}

// nameUnsettledUsers does so for the sales that refuse someone. An entry's user never
// changes, so the names belong to the state that was read, though they are read after it.
func (s *Store) nameUnsettledUsers(ctx context.Context, snapshots []voucher.Snapshot) error {
	named, room := map[int64]*voucher.Snapshot{}, int64(maxNamedUsers)
	var sales []voucher.Snapshot
	for i, sale := range snapshots {
		unsettled := sale.LastSequence - sale.SettledSequence
		if unsettled > 0 && unsettled <= room && sale.RefusesAnyone() {
			named[sale.ID], room = &snapshots[i], room-unsettled
			sales = append(sales, sale)
		}
	}
	if len(named) == 0 {
		return nil
	}
	spans := mysqldb.AnyOf(sales, "seq > ? AND seq <= ?", func(sale voucher.Snapshot) (int64, mysqldb.Row) {
		return sale.ID, mysqldb.Row{sale.SettledSequence, sale.LastSequence}
	})
	entries, err := mysqldb.Query(ctx, s.pools.Sale,
		func(e *voucher.Entry) []any { return []any{&e.VoucherID, &e.UserID} },
		"SELECT voucher_id, user_id FROM ledger FORCE INDEX (PRIMARY) WHERE TRUE"+spans.SQL, spans.Args...)
	for _, e := range entries {
		named[e.VoucherID].UnsettledUsers = append(named[e.VoucherID].UnsettledUsers, e.UserID)
	}
	return err
}
