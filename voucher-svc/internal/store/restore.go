package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Restore puts the units back on sale that it had not heard of, and returns how many they are.
func (s *Store) Restore(ctx context.Context, id int64, returns []voucher.Return) (restored int64, err error) {
	endTurn, err := s.takeJobsTurn(ctx, id)
	if err != nil {
		return 0, err
	}
	defer endTurn()
	err = mysqldb.Transact(ctx, s.backgroundWaits, func(tx mysqldb.Session) error {
		before, err := lockSale(ctx, tx, id)
		if err != nil {
			return err
		}
		sale := before
		sale.Detach()
		entries, err := mysqldb.Query(ctx, tx,
			func(e *voucher.Entry) []any {
				return []any{&e.Sequence, &e.OrderID, &e.VariantID, &e.Quantity, &e.ReturnedUnits}
			},
			`SELECT seq, order_id, variant_id, quantity, returned_units
			FROM ledger FORCE INDEX (PRIMARY) WHERE voucher_id = ? AND seq IN (?)`,
			id, xslices.Map(returns, func(r voucher.Return) int64 { return r.Sequence }))
		if err != nil {
			return err
		}
		told := map[int64]int32{} // by order
		for _, r := range returns {
			told[r.OrderID] = max(told[r.OrderID], r.Units)
		}
		restored = 0
		entriesReturning := map[int32][]int64{} // those that return alike have one UPDATE
		for _, e := range entries {
			if units, c := min(told[e.OrderID], e.Quantity), sale.Of(e.VariantID); units > e.ReturnedUnits && c != nil {
				c.RemainingStock += int64(units - e.ReturnedUnits)
				restored += int64(units - e.ReturnedUnits)
				entriesReturning[units] = append(entriesReturning[units], e.Sequence)
			}
		}
		for units, sequences := range entriesReturning {
			_, err := mysqldb.Exec(ctx, tx,
				"UPDATE ledger FORCE INDEX (PRIMARY) SET returned_units = ? WHERE voucher_id = ? AND seq IN (?)", units, id, sequences)
			if err != nil {
				return err
			}
		}
		sale.AddUp()
		return saveCounts(ctx, tx, before, sale)
	})
	return restored, err
}
