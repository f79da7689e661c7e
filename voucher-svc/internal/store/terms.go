package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

const termsColumns = "terms_version, title, rules, actual_value"

func keepTerms(ctx context.Context, tx mysqldb.Session, v voucher.Voucher) error {
	_, err := mysqldb.Exec(ctx, tx, "INSERT INTO past_terms (voucher_id, "+termsColumns+") VALUES (?, ?, ?, ?, ?)",
		v.ID, v.TermsVersion, v.Title, v.Rules, v.ActualValue)
	return err
}

// Version returns a voucher with the terms that it has, or had. A sale's first order waits for this.
func (s *Store) Version(ctx context.Context, id int64, version int32) (voucher.Voucher, error) {
	v, err := readVoucher(ctx, s.pools.Sale, id)
	if err != nil || version == v.TermsVersion {
		return v, err
	}
	return mysqldb.QueryOne(ctx, s.pools.Sale,
		reason.NotFound.Errorf("voucher %d has had no terms_version %d", v.ID, version),
		func(past *voucher.Voucher) []any {
			*past = v
			return []any{&past.TermsVersion, &past.Title, &past.Rules, &past.ActualValue}
		}, "SELECT "+termsColumns+" FROM past_terms WHERE voucher_id = ? AND terms_version = ?", v.ID, version)
}
