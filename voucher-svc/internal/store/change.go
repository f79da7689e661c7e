package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Update gives voucher changes.ID the masked fields of changes.
func (s *Store) Update(
	ctx context.Context, changes voucher.Voucher, mask []voucher.Field, r voucher.Request,
) (v voucher.Voucher, err error) {
	err = mysqldb.Transact(ctx, s.saleWaits, func(tx mysqldb.Session) error {
		old, err := lockOwn(ctx, tx, changes.ID, r)
		if err != nil {
			return err
		}
		if v, err = old.Updated(changes, mask, s.defaults); err != nil {
			return err
		}
		if v.TermsVersion != old.TermsVersion {
			if err := keepTerms(ctx, tx, old); err != nil {
				return err
			}
		}
		if len(old.Variants) > 0 && len(v.Variants) == 0 { // it keeps their units, and an audit adds its old adjustments
			adjusted, err := mysqldb.QueryOne(ctx, tx, nil, mysqldb.Column[int64],
				"SELECT COALESCE(SUM(delta), 0) FROM adjustments WHERE voucher_id = ? AND variant_id = 0", v.ID)
			if err != nil {
				return err
			}
			v.InitialStock = v.TotalStock - adjusted
		}
		if err := saveCounts(ctx, tx, old.Sale, v.Sale); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "UPDATE vouchers SET "+saleSettings+" WHERE id = ?", append(saleValues(v), v.ID)...)
		if err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx,
			"UPDATE descriptions SET "+descriptionSettings+" WHERE voucher_id = ?", append(descriptionValues(v), v.ID)...)
		return err
	})
	return v, err
}

// lockOwn allows for a voucher that has moved to another shop since its caller was admitted.
func lockOwn(ctx context.Context, tx mysqldb.Session, id int64, r voucher.Request) (voucher.Voucher, error) {
	v, err := lockVoucher(ctx, tx, id)
	if err == nil && !r.Reaches(v.ShopID) {
		err = voucher.NotFound(id)
	}
	return v, err
}

// PreviewUpdate returns what Update would make of the voucher.
func (s *Store) PreviewUpdate(
	ctx context.Context, changes voucher.Voucher, mask []voucher.Field,
) (voucher.Voucher, error) {
	v, err := readVoucher(ctx, s.pools.Reads, changes.ID)
	if err != nil {
		return v, err
	}
	return v.Updated(changes, mask, s.defaults)
}
