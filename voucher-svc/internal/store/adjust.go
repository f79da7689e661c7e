package store

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

const adjustmentColumns = "request_id, voucher_id, variant_id, delta, create_time"

func adjustmentFields(a *voucher.Adjustment) []any {
	return []any{&a.RequestID, &a.VoucherID, &a.VariantID, &a.Delta, &a.CreateTime}
}

// Adjust applies an adjustment, unless its request has been applied already.
func (s *Store) Adjust(ctx context.Context, a voucher.Adjustment) (v voucher.Voucher, err error) {
	if err := s.claimIfPossible(ctx, a); err != nil {
		return v, err
	}
	err = mysqldb.Transact(ctx, s.saleWaits, func(tx mysqldb.Session) error {
		if v, err = lockOwn(ctx, tx, a.VoucherID, a.Request()); err != nil {
			return err
		}
		earlier, err := mysqldb.QueryOne(ctx, tx, nil, adjustmentFields,
			"SELECT "+adjustmentColumns+" FROM adjustments WHERE voucher_id = ? AND request_id = ? AND request_shop_id = ?",
			v.ID, a.RequestID, a.RequestShopID)
		switch {
		case err != nil || earlier.Delta == a.Delta && earlier.VariantID == a.VariantID:
			return err
		case earlier.VoucherID != 0:
			what := fmt.Sprint("voucher ", v.ID)
			if earlier.VariantID != 0 {
				what = fmt.Sprintf("variant %d of %s", earlier.VariantID, what)
			}
			return reason.RequestIDReused.Errorf("request_id %q adjusted %s by %+d; use a new one", a.RequestID, what, earlier.Delta)
		}
		before := v
		if v, err = adjusted(ctx, tx, v, a); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "INSERT INTO adjustments ("+adjustmentColumns+", request_shop_id) VALUES (?, ?, ?, ?, ?, ?)",
			a.RequestID, v.ID, a.VariantID, a.Delta, v.Now, a.RequestShopID)
		if err != nil {
			return err
		}
		return saveCounts(ctx, tx, before.Sale, v.Sale)
	})
	return v, err
}

// claimIfPossible leaves the request id of an adjustment that would be refused free for another voucher.
func (s *Store) claimIfPossible(ctx context.Context, a voucher.Adjustment) error {
	// The preview comes first, since a copy of this call may be applied at any moment.
	_, refusal := previewAdjust(ctx, s.saleWaits, a)
	owner, err := s.claimedByAdjustment(ctx, a.Request())
	if err == nil && owner == 0 {
		if refusal != nil {
			return refusal
		}
		owner, err = s.claimAdjustment(ctx, a.Request(), a.VoucherID)
	}
	if err == nil && owner != a.VoucherID {
		return reason.RequestIDReused.Errorf("request_id %q was used to adjust voucher %d; use a new one", a.RequestID, owner)
	}
	return err
}

// PreviewAdjust returns what Adjust would make of the voucher, if the request is new.
func (s *Store) PreviewAdjust(ctx context.Context, a voucher.Adjustment) (voucher.Voucher, error) {
	return previewAdjust(ctx, s.pools.Reads, a)
}

func previewAdjust(ctx context.Context, pool *mysqldb.Pool, a voucher.Adjustment) (voucher.Voucher, error) {
	v, err := readVoucher(ctx, pool, a.VoucherID)
	if err != nil {
		return v, err
	}
	return adjusted(ctx, pool, v, a)
}

func adjusted(ctx context.Context, session mysqldb.Session, v voucher.Voucher, a voucher.Adjustment) (voucher.Voucher, error) {
	count, err := mysqldb.QueryOne(ctx, session, nil, mysqldb.Column[int], "SELECT COUNT(*) FROM adjustments WHERE voucher_id = ?", v.ID)
	switch {
	case err != nil:
		return v, err
	case count >= voucher.MaxAdjustments:
		return v, reason.TooManyAdjustments.Errorf("a voucher takes %d adjustments at most; create another voucher", voucher.MaxAdjustments)
	}
	return v.Adjusted(a)
}
