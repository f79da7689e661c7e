package store

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

const variantColumns = countColumns + ", was_sold, name, external_ref, pay_value, position"

var replaceVariant = regexp.MustCompile(`\w+`).ReplaceAllString(variantColumns, "$0 = VALUES($0)")

// addVariants reads the variants of the items' sales, and sends nothing if none has any.
// Without the row's lock they are newer than the rest, so the sums are made anew.
func addVariants[Item any](ctx context.Context, session mysqldb.Session, items []Item, saleOf func(*Item) *voucher.Sale) error {
	sales := map[int64]*voucher.Sale{}
	for i := range items {
		if sale := saleOf(&items[i]); sale.VariantCount > 0 {
			sales[sale.ID], sale.Variants = sale, nil
		}
	}
	if len(sales) == 0 {
		return nil
	}
	type row struct {
		voucher.Variant
		voucherID, position int64
	}
	rows, err := mysqldb.Query(ctx, session, func(r *row) []any {
		return append(countFields(&r.Counts), &r.WasSold, &r.Name, &r.ExternalRef, &r.PayValue, &r.position, &r.voucherID, &r.ID)
	}, "SELECT "+variantColumns+", voucher_id, variant_id FROM variants WHERE voucher_id IN (?)", slices.Collect(maps.Keys(sales)))
	slices.SortFunc(rows, func(a, b row) int { return int(a.position - b.position) })
	for _, r := range rows {
		sales[r.voucherID].Variants = append(sales[r.voucherID].Variants, r.Variant)
	}
	for _, sale := range sales {
		sale.AddUp()
	}
	return err
}

func itself(s *voucher.Sale) *voucher.Sale    { return s }
func saleOf(v *voucher.Voucher) *voucher.Sale { return &v.Sale }

// saveCounts stores what has changed of a locked sale's counts and variants.
func saveCounts(ctx context.Context, tx mysqldb.Session, before, after voucher.Sale) error {
	if after.Counts != before.Counts {
		_, err := mysqldb.Exec(ctx, tx, "UPDATE vouchers SET "+countSettings+" WHERE id = ?",
			append(countValues(after.Counts), after.ID)...)
		if err != nil {
			return err
		}
	}
	var removed []variant.ID
	for _, old := range before.Variants {
		if after.Variant(old.ID) == nil {
			removed = append(removed, old.ID)
		}
	}
	if len(removed) > 0 {
		if _, err := mysqldb.Exec(ctx, tx, "DELETE FROM variants WHERE voucher_id = ? AND variant_id IN (?)", after.ID,
			removed); err != nil {
			return err
		}
	}
	var rows []mysqldb.Row
	for position, v := range after.Variants {
		if position >= len(before.Variants) || before.Variants[position] != v {
			rows = append(rows, append(countValues(v.Counts), v.WasSold, v.Name, v.ExternalRef, v.PayValue, position, after.ID, v.ID))
		}
	}
	_, err := mysqldb.InsertRows(ctx, tx, "variants ("+variantColumns+", voucher_id, variant_id)", rows, replaceVariant)
	return err
}

// takeFromVariants is the conditional update of those that the entries name.
func takeFromVariants(ctx context.Context, tx mysqldb.Session, entries []voucher.Entry) error {
	unitsOf := map[int64]map[variant.ID]int32{}
	for _, e := range entries {
		if e.VariantID == 0 {
			continue
		}
		if unitsOf[e.VoucherID] == nil {
			unitsOf[e.VoucherID] = map[variant.ID]int32{}
		}
		unitsOf[e.VoucherID][e.VariantID] += e.Quantity
	}
	for id, given := range unitsOf {
		units, args := mysqldb.Case("variant_id", given)
		changed, err := mysqldb.Exec(ctx, tx, "UPDATE variants SET remaining_stock = remaining_stock - "+units+
			", was_sold = TRUE WHERE remaining_stock >= "+units+" AND voucher_id = ?", slices.Concat(args, args, []any{id})...)
		if err != nil {
			return err
		}
		if changed != int64(len(given)) {
			return errors.New("a variant lacks the units that were granted under its voucher's lock")
		}
	}
	return nil
}
