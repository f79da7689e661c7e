package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

const termsColumns = "terms_version, title, rules, actual_value"

func keepTerms(ctx context.Context, tx mysqldb.Session, v voucher.Voucher) error {
	_, err := mysqldb.Exec(ctx, tx, "INSERT INTO past_terms (voucher_id, "+termsColumns+") VALUES (?, ?, ?, ?, ?)",
		v.ID, v.TermsVersion, v.Title, v.Rules, v.ActualValue)
	return err
}

// Versions returns vouchers with the terms that they have, or had. A sale's first order waits for this.
func (s *Store) Versions(ctx context.Context, wanted []voucher.Version) (found []voucher.Voucher, err error) {
	present, err := findVouchers(ctx, s.pools.Sale, xslices.Map(wanted, func(v voucher.Version) int64 { return v.VoucherID }))
	if err != nil {
		return nil, err
	}
	var past []voucher.Version
	for _, version := range wanted {
		switch v, exists := present[version.VoucherID]; {
		case exists && v.TermsVersion == version.Number:
			found = append(found, v)
		case exists:
			past = append(past, version)
		}
	}
	if len(past) == 0 {
		return found, nil
	}
	theirs := mysqldb.AnyOf(past, "terms_version = ?", func(v voucher.Version) (int64, mysqldb.Row) { return v.VoucherID, mysqldb.Row{v.Number} })
	terms, err := mysqldb.Query(ctx, s.pools.Sale,
		func(t *voucher.Voucher) []any {
			return []any{&t.ID, &t.TermsVersion, &t.Title, &t.Rules, &t.ActualValue}
		},
		"SELECT voucher_id, "+termsColumns+" FROM past_terms WHERE TRUE"+theirs.SQL, theirs.Args...)
	for _, t := range terms {
		v := present[t.ID]
		v.TermsVersion, v.Title, v.Rules, v.ActualValue = t.TermsVersion, t.Title, t.Rules, t.ActualValue
		found = append(found, v)
	}
	return found, err
}
