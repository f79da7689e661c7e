package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// selectOrders returns whole orders. The clauses follow the table's name.
func selectOrders(ctx context.Context, session mysqldb.Session, clauses string, args ...any) ([]order.Order, error) {
	rows, err := mysqldb.Query(ctx, session, rowFields, "SELECT "+rowColumns+" FROM orders "+clauses, args...)
	if err != nil {
		return nil, err
	}
	return complete(ctx, session, rows)
}

// complete makes orders of rows, by adding what their terms and their records say.
func complete(ctx context.Context, session mysqldb.Session, rows []row) ([]order.Order, error) {
	if err := addTerms(ctx, session, rows); err != nil {
		return nil, err
	}
	for i := range rows {
		r := &rows[i]
		r.UpdateTime = cmp.Or(r.UpdateTime, r.CreateTime)
		if r.PaymentNotNeeded {
			r.PayTime = r.CreateTime
		}
		if r.Status == order.Cancelled { // which it never leaves
			r.CancelTime = r.UpdateTime
		}
	}
	if err := addRecords(ctx, session, rows); err != nil {
		return nil, err
	}
	return xslices.Map(rows, func(r row) order.Order {
		r.AddUp()
		return r.Order
	}), nil
}

func addTerms(ctx context.Context, session mysqldb.Session, rows []row) error {
	if len(rows) == 0 {
		return nil
	}
	type terms struct {
		order.TermsKey
		order.Price
		lapseTime time.Time
	}
	byKey := map[order.TermsKey]*terms{}
	for i := range rows {
		byKey[rows[i].TermsKey()] = nil
	}
	wanted := termsWithKeys(slices.Collect(maps.Keys(byKey)))
	found, err := mysqldb.Query(ctx, session, func(t *terms) []any {
		return []any{&t.VoucherID, &t.Version, &t.VariantID, &t.UnitPrice, &t.Currency, &t.PaymentNotNeeded, (*optionalTime)(&t.lapseTime)}
	}, `SELECT voucher_id, terms_version, variant_id, unit_price, currency, payment_not_needed, redeem_end_time
		FROM terms FORCE INDEX (PRIMARY) WHERE TRUE`+wanted.SQL, wanted.Args...)
	if err != nil {
		return err
	}
	for i, t := range found {
		byKey[t.TermsKey] = &found[i]
	}
	for i := range rows {
		r := &rows[i]
		t := byKey[r.TermsKey()]
		if t == nil {
			return fmt.Errorf("the table terms has lost version %d of voucher %d", r.TermsVersion, r.VoucherID)
		}
		r.Price, r.LapseTime = t.Price, t.lapseTime
	}
	return nil
}

// termsWithKeys is met by these terms, and perhaps by other versions and variants of the same vouchers.
// An OR of the keys would be tried one by one on each row.
func termsWithKeys(keys []order.TermsKey) mysqldb.Where {
	distinct := func(of func(order.TermsKey) int32) []int32 {
		return slices.Compact(slices.Sorted(slices.Values(xslices.Map(keys, of))))
	}
	return mysqldb.All(mysqldb.OfVouchers(xslices.Map(keys, func(key order.TermsKey) int64 { return key.VoucherID })),
		mysqldb.Cond("terms_version IN (?) AND variant_id IN (?)",
			distinct(func(key order.TermsKey) int32 { return key.Version }),
			distinct(func(key order.TermsKey) int32 { return key.VariantID })))
}
