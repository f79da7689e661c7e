package textbook

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
)

// noGuard acts on a reading that others may have made stale.
func (s *voucherService) noGuard(ctx context.Context, p *purchase) (bool, error) {
	seen, err := readStock(ctx, s.db, p, "")
	if err != nil || seen.stock <= 0 {
		return false, err
	}
	return update(ctx, s.db, "UPDATE vouchers SET stock = stock - 1 WHERE id = ?", p.voucherID)
}

// version gives up if anyone bought since the reading, however much is left.
func (s *voucherService) version(ctx context.Context, p *purchase) (bool, error) {
	seen, err := readStock(ctx, s.db, p, "")
	if err != nil || seen.stock <= 0 {
		return false, err
	}
	return update(ctx, s.db,
		"UPDATE vouchers SET stock = stock - 1, version = version + 1 WHERE id = ? AND version = ?",
		p.voucherID, seen.version)
}

// cas uses the stock as its own version, and gives up just as often.
func (s *voucherService) cas(ctx context.Context, p *purchase) (bool, error) {
	seen, err := readStock(ctx, s.db, p, "")
	if err != nil || seen.stock <= 0 {
		return false, err
	}
	return update(ctx, s.db,
		"UPDATE vouchers SET stock = stock - 1 WHERE id = ? AND stock = ?", p.voucherID, seen.stock)
}

// rowLock is right, but every buyer, even a refused one, holds the row over several round trips.
func (s *voucherService) rowLock(ctx context.Context, p *purchase) (taken bool, err error) {
	err = mysqldb.Transact(ctx, s.db, func(tx mysqldb.Session) error {
		seen, err := readStock(ctx, tx, p, " FOR UPDATE")
		if err != nil || seen.stock <= 0 {
			return err
		}
		taken, err = update(ctx, tx, "UPDATE vouchers SET stock = stock - 1 WHERE id = ?", p.voucherID)
		return err
	})
	return taken, err
}

// conditional checks and decrements in one statement. It settles the stock, and says nothing about users.
func (s *voucherService) conditional(ctx context.Context, p *purchase) (bool, error) {
	return update(ctx, s.db, "UPDATE vouchers SET stock = stock - 1 WHERE id = ? AND stock > 0", p.voucherID)
}

type reading struct{ stock, version int64 }

func readStock(ctx context.Context, db mysqldb.Session, p *purchase, locking string) (reading, error) {
	rows, err := mysqldb.Query(ctx, db, func(r *reading) []any { return []any{&r.stock, &r.version} },
		"SELECT stock, version FROM vouchers WHERE id = ?"+locking, p.voucherID)
	if err != nil || len(rows) == 0 {
		return reading{}, err
	}
	p.found(ctx, ReadStock, rows[0].stock)
	return rows[0], nil
}

// update reports whether the statement changed its row.
func update(ctx context.Context, db mysqldb.Session, statement string, args ...any) (bool, error) {
	changed, err := mysqldb.Exec(ctx, db, statement, args...)
	return changed == 1, err
}
