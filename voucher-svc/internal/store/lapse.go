package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
)

// The stages of a lapse, after 0 for none.
const (
	lapseDeclared = 1
	lapseHasSweep = 2
)

const dueLapses = "FROM vouchers FORCE INDEX (by_lapse_due) WHERE lapse_due_time <= NOW(6)"

// DeclareLapses makes some of the lapses that are due final, and returns their vouchers. It skips locked ones.
func (s *Store) DeclareLapses(ctx context.Context) (ids []int64, err error) {
	err = mysqldb.Transact(ctx, s.pools.Background, func(tx mysqldb.Session) error {
		ids, err = mysqldb.Query(ctx, tx, mysqldb.Column[int64], "SELECT id "+dueLapses+" LIMIT 64 FOR UPDATE SKIP LOCKED")
		if err != nil || len(ids) == 0 {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "UPDATE vouchers FORCE INDEX (PRIMARY) SET lapse = ? WHERE id IN (?)", lapseDeclared, ids)
		return err
	})
	return ids, err
}

// HandOverLapse notes that order-svc has stored a lapse's sweep, and returns the ledger's last entry.
func (s *Store) HandOverLapse(ctx context.Context, id int64) (lastSequence int64, err error) {
	return s.stop(ctx, id, "lapse = IF(lapse = ?, ?, lapse)", lapseDeclared, lapseHasSweep)
}
