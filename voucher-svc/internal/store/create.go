package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Create stores a new voucher. If r has made one before, it returns that one.
func (s *Store) Create(ctx context.Context, draft voucher.Voucher, r voucher.Request) (voucher.Voucher, error) {
	if earlier, err := s.createdBy(ctx, draft, r); err != nil || earlier.ID != 0 {
		return earlier, err
	}
	v, err := s.PreviewCreate(ctx, draft)
	if err != nil {
		return draft, err
	}
	if v.ID, err = s.claimCreation(ctx, r); err != nil {
		return draft, err
	}
	err = mysqldb.Transact(ctx, s.saleWaits, func(tx mysqldb.Session) error {
		_, err := mysqldb.Exec(ctx, tx, "INSERT INTO vouchers SET "+saleSettings+", "+countSettings+", id = ?",
			slices.Concat(saleValues(v), countValues(v.Counts), []any{v.ID})...)
		if err != nil {
			return err
		}
		if err := saveCounts(ctx, tx, voucher.Sale{Counts: v.Counts}, v.Sale); err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx,
			"INSERT INTO descriptions SET "+descriptionSettings+", voucher_id = ?, request_digest = ?",
			append(descriptionValues(v), v.ID, digest(draft))...)
		if err != nil {
			return err
		}
		_, err = mysqldb.Exec(ctx, tx, "INSERT INTO settlements (voucher_id) VALUES (?)", v.ID)
		return err
	})
	if mysqldb.IsDuplicate(err) && r.ID != "" {
		return s.createdBy(ctx, draft, r)
	}
	return v, err
}

// PreviewCreate returns the voucher that Create would store.
func (s *Store) PreviewCreate(ctx context.Context, draft voucher.Voucher) (voucher.Voucher, error) {
	now, err := clock(ctx, s.saleWaits)
	if err != nil {
		return draft, err
	}
	return voucher.New(draft, now, s.defaults)
}

// createdBy returns the zero voucher if r has made none.
func (s *Store) createdBy(ctx context.Context, draft voucher.Voucher, r voucher.Request) (voucher.Voucher, error) {
	id, err := s.claimedByCreation(ctx, r)
	if id == 0 {
		return voucher.Voucher{}, err
	}
	stored, err := mysqldb.QueryOne(ctx, s.saleWaits, nil, mysqldb.Column[[]byte],
		"SELECT request_digest FROM descriptions WHERE voucher_id = ?", id)
	if stored == nil {
		return voucher.Voucher{}, err
	}
	v, err := readVoucher(ctx, s.saleWaits, id)
	if v.ID != 0 && (!bytes.Equal(stored, digest(draft)) || !r.Reaches(v.ShopID)) {
		reused := reason.RequestIDReused.Errorf("request_id %q made voucher %d from other values; use a new one",
			r.ID, v.ID)
		reused.Metadata = map[string]string{"voucher_id": strconv.FormatInt(v.ID, 10)}
		return v, reused
	}
	return v, err
}

// digest is stored, so its text must never change for a voucher that an earlier release could make.
func digest(v voucher.Voucher) []byte {
	text := fmt.Appendf(nil, "%d %+q %+q %+q %d %d %+q %+q %d %d %d %d %d %t %t",
		v.ShopID, v.Title, v.Subtitle, v.Rules, v.PayValue, v.ActualValue, v.Currency, v.ExternalRef, v.TotalStock,
		v.BeginTime.UnixMicro(), v.EndTime.UnixMicro(), v.PerUserLimit, v.PaymentWindow, v.Paused, v.Hidden)
	if v.PaymentNotNeeded || !v.RedeemBeginTime.IsZero() || !v.RedeemEndTime.IsZero() {
		text = fmt.Appendf(text, " %t %d %d", v.PaymentNotNeeded,
			v.RedeemBeginTime.UnixMicro(), v.RedeemEndTime.UnixMicro())
	}
	if v.MaxQuantity > 1 {
		text = fmt.Appendf(text, " up to %d", v.MaxQuantity)
	}
	if v.Admission > voucher.FirstCome || v.OfferWindow != 0 || v.WaitlistLimit != 0 || v.DrawSource != "" {
		text = fmt.Appendf(text, " queue %d %d %d %+q", v.Admission, v.OfferWindow, v.WaitlistLimit, v.DrawSource)
	}
	if v.RefundOnLapse {
		text = append(text, " refund on lapse"...)
	}
	if v.Beacon != voucher.BeaconUnsaid {
		text = fmt.Appendf(text, " beacon %d", v.Beacon)
	}
	for _, one := range v.Variants {
		text = fmt.Appendf(text, " variant %+q %+q %d %d", one.Name, one.ExternalRef, one.PayValue, one.TotalStock)
	}
	sum := sha256.Sum256(text)
	return sum[:]
}
