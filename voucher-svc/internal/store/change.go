package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

const adjustmentColumns = "request_id, voucher_id, delta, create_time"

func adjustmentFields(a *voucher.Adjustment) []any {
	return []any{&a.RequestID, &a.VoucherID, &a.Delta, &a.CreateTime}
}

// Update gives voucher changes.ID the masked fields of changes.
func (s *Store) Update(
	ctx context.Context, changes voucher.Voucher, mask []voucher.Field,
) (v voucher.Voucher, err error) {
	err = mysqldb.Transact(ctx, s.saleWaits, func(tx mysqldb.Session) error {
		old, err := lockVoucher(ctx, tx, changes.ID)
		if err != nil {
			return err
		}
		if v, err = old.Updated(changes, mask); err != nil {
			return err
		}
		if v.TermsVersion != old.TermsVersion {
			if err := keepTerms(ctx, tx, old); err != nil {
				return err
			}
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

// Adjust applies an adjustment, unless its request has been applied already.
func (s *Store) Adjust(ctx context.Context, a voucher.Adjustment) (v voucher.Voucher, err error) {
	err = mysqldb.Transact(ctx, s.saleWaits, func(tx mysqldb.Session) error {
		if v, err = lockVoucher(ctx, tx, a.VoucherID); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx,
			"INSERT INTO adjustments ("+adjustmentColumns+") VALUES (?, ?, ?, ?)", a.RequestID, v.ID, a.Delta, v.Now)
		if mysqldb.IsDuplicate(err) {
			return checkSameAdjustment(ctx, tx, a)
		}
		if err != nil {
			return err
		}
		if err := checkAdjustmentCount(ctx, tx, v.ID, 0); err != nil {
			return err
		}
		if v, err = v.Adjusted(a); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "UPDATE vouchers SET total_stock = ?, remaining_stock = ? WHERE id = ?",
			v.TotalStock, v.RemainingStock, v.ID)
		return err
	})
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
	return v.Updated(changes, mask)
}

// PreviewAdjust returns what Adjust would make of the voucher, if the request is new.
func (s *Store) PreviewAdjust(ctx context.Context, a voucher.Adjustment) (voucher.Voucher, error) {
	v, err := readVoucher(ctx, s.pools.Reads, a.VoucherID)
	if err != nil {
		return v, err
	}
	if err := checkAdjustmentCount(ctx, s.pools.Reads, v.ID, 1); err != nil {
		return v, err
	}
	return v.Adjusted(a)
}

func checkSameAdjustment(ctx context.Context, tx mysqldb.Session, a voucher.Adjustment) error {
	earlier, err := mysqldb.QueryOne(ctx, tx, nil, adjustmentFields,
		"SELECT "+adjustmentColumns+" FROM adjustments WHERE request_id = ?", a.RequestID)
	if err == nil && (earlier.VoucherID != a.VoucherID || earlier.Delta != a.Delta) {
		return reason.RequestIDReused.Errorf("request_id %q adjusted voucher %d by %+d; use a new one", a.RequestID,
			earlier.VoucherID, earlier.Delta)
	}
	return err
}

func checkAdjustmentCount(ctx context.Context, tx mysqldb.Session, id int64, planned int) error {
	count, err := mysqldb.QueryOne(ctx, tx, nil, mysqldb.Column[int],
		"SELECT COUNT(*) FROM adjustments WHERE voucher_id = ?", id)
	if count+planned > voucher.MaxAdjustments {
		return reason.TooManyAdjustments.Errorf("a voucher takes %d adjustments at most; create another voucher",
			voucher.MaxAdjustments)
	}
	return err
}
