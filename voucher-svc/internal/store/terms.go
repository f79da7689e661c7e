package store

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

const termsColumns = "terms_version, title, rules, actual_value"

func keepTerms(ctx context.Context, tx mysqldb.Session, v voucher.Voucher) error {
	_, err := mysqldb.Exec(ctx, tx, "INSERT INTO past_terms (voucher_id, "+termsColumns+") VALUES (?, ?, ?, ?, ?)",
		v.ID, v.TermsVersion, v.Title, v.Rules, v.ActualValue)
	if err != nil {
		return err
	}
	var names []mysqldb.Row
	for _, one := range v.Variants {
		if one.WasSold {
			names = append(names, mysqldb.Row{v.ID, v.TermsVersion, one.ID, one.Name})
		}
	}
	_, err = mysqldb.InsertRows(ctx, tx, "past_names (voucher_id, terms_version, variant_id, name)", names, "")
	return err
}

// Versions returns vouchers with the terms that they have, or had, each with the one variant that is asked for.
// A sale's first order waits for this.
func (s *Store) Versions(ctx context.Context, wanted []voucher.Version) (found []voucher.Voucher, err error) {
	present, err := findVouchers(ctx, s.pools.Sale, xslices.Map(wanted, func(v voucher.Version) int64 { return v.VoucherID }))
	if err != nil {
		return nil, err
	}
	// A rename that the variants show, and their voucher does not yet, has its past rows by now.
	past, names, err := readPastTerms(ctx, s.pools.Sale, wanted)
	for _, version := range wanted {
		v, exists := present[version.VoucherID]
		if t, isPast := past[voucher.Version{VoucherID: v.ID, Number: version.Number}]; isPast {
			v.TermsVersion, v.Title, v.Rules, v.ActualValue = t.TermsVersion, t.Title, t.Rules, t.ActualValue
		}
		if !exists || v.TermsVersion != version.Number || v.Of(version.VariantID) == nil {
			continue
		}
		if one := v.Variant(version.VariantID); one != nil {
			v.Variants = []voucher.Variant{*one}
			v.Variants[0].Name = cmp.Or(names[version], one.Name)
		}
		found = append(found, v)
	}
	return found, err
}

func readPastTerms(
	ctx context.Context, session mysqldb.Session, versions []voucher.Version,
) (map[voucher.Version]voucher.Voucher, map[voucher.Version]string, error) {
	theirs := mysqldb.AnyOf(versions, "terms_version = ?",
		func(v voucher.Version) (int64, mysqldb.Row) { return v.VoucherID, mysqldb.Row{v.Number} })
	termsFields := func(t *voucher.Voucher) []any {
		return []any{&t.ID, &t.TermsVersion, &t.Title, &t.Rules, &t.ActualValue}
	}
	past, err := mysqldb.Query(ctx, session, termsFields,
		"SELECT voucher_id, "+termsColumns+" FROM past_terms WHERE TRUE"+theirs.SQL, theirs.Args...)
	if err != nil || len(past) == 0 {
		return nil, nil, err
	}
	terms, names := map[voucher.Version]voucher.Voucher{}, map[voucher.Version]string{}
	for _, t := range past {
		terms[voucher.Version{VoucherID: t.ID, Number: t.TermsVersion}] = t
	}
	type pastName struct {
		voucher.Version
		name string
	}
	named, err := mysqldb.Query(ctx, session, func(n *pastName) []any { return []any{&n.VoucherID, &n.Number, &n.VariantID, &n.name} },
		"SELECT voucher_id, terms_version, variant_id, name FROM past_names WHERE TRUE"+theirs.SQL, theirs.Args...)
	for _, n := range named {
		names[n.Version] = n.name
	}
	return terms, names, err
}
