package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
)

// Restore puts the units of these orders back on sale, and returns how many were not back already.
func (s *Store) Restore(ctx context.Context, id int64, orderIDs []int64) (restored int64, err error) {
	endTurn, err := s.takeJobsTurn(ctx, id)
	if err != nil {
		return 0, err
	}
	defer endTurn()
	err = mysqldb.Transact(ctx, s.backgroundWaits, func(tx mysqldb.Session) error {
		if _, err := lockSale(ctx, tx, id); err != nil {
			return err
		}
		const owed = " WHERE voucher_id = ? AND NOT restored AND order_id IN (?)"
		restored, err = mysqldb.QueryOne(ctx, tx, nil, mysqldb.Column[int64],
			"SELECT COALESCE(SUM(quantity), 0) FROM ledger FORCE INDEX (by_order)"+owed, id, orderIDs)
		if err != nil || restored == 0 {
			return err
		}
		if _, err := mysqldb.Exec(ctx, tx,
			"UPDATE ledger FORCE INDEX (by_order) SET restored = TRUE"+owed, id, orderIDs); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx,
			"UPDATE vouchers SET remaining_stock = remaining_stock + ? WHERE id = ?", restored, id)
		return err
	})
	return restored, err
}
