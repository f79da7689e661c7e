package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const termsColumns = `voucher_id, terms_version, unit_price, currency, payment_not_needed, shop_id, title, rules, unit_value,
	redeem_begin_time, redeem_end_time, variant_id, variant_name`

// Terms implements terms.Store on two pools.
type Terms struct{ reads, writes *mysqldb.Pool }

// TermsForSale is for a purchase, which no reader may hold up.
func (s *Store) TermsForSale() Terms { return Terms{s.pools.Sale, s.pools.Sale} }

// TermsForReader is for everyone else.
func (s *Store) TermsForReader() Terms { return Terms{s.pools.Reads, s.pools.Background} }

// Load implements terms.Store. It leaves out terms of which only the price is known.
func (t Terms) Load(ctx context.Context, keys []order.TermsKey) ([]order.Terms, error) {
	fields := func(t *order.Terms) []any {
		return []any{
			&t.VoucherID, &t.Version, &t.UnitPrice, &t.Currency, &t.PaymentNotNeeded, &t.ShopID, &t.Title, &t.Rules,
			&t.ActualValue, (*optionalTime)(&t.Window.Begin), (*optionalTime)(&t.Window.End), &t.VariantID, &t.VariantName,
		}
	}
	wanted := mysqldb.AnyOf(keys, "terms_version = ? AND variant_id = ?",
		func(key order.TermsKey) (int64, mysqldb.Row) {
			return key.VoucherID, mysqldb.Row{key.Version, key.VariantID}
		})
	return mysqldb.Query(ctx, t.reads, fields,
		"SELECT "+termsColumns+" FROM terms FORCE INDEX (PRIMARY) WHERE title IS NOT NULL"+wanted.SQL, wanted.Args...)
}

// Save implements terms.Store. LEAST and GREATEST give NULL, an open end, if either side has it.
func (t Terms) Save(ctx context.Context, sold ...order.Terms) error {
	// In the order of the key, so that replicas cannot deadlock.
	slices.SortFunc(sold, func(a, b order.Terms) int {
		return cmp.Or(cmp.Compare(a.VoucherID, b.VoucherID), cmp.Compare(a.Version, b.Version), cmp.Compare(a.VariantID, b.VariantID))
	})
	rows := xslices.Map(sold, func(t order.Terms) mysqldb.Row {
		return mysqldb.Row{
			t.VoucherID, t.Version, t.UnitPrice, t.Currency, t.PaymentNotNeeded, t.ShopID, t.Title, t.Rules,
			t.ActualValue, optionalTime(t.Window.Begin), optionalTime(t.Window.End), t.VariantID, t.VariantName,
		}
	})
	_, err := mysqldb.InsertRows(ctx, t.writes, "terms ("+termsColumns+")", rows,
		`shop_id = VALUES(shop_id), title = VALUES(title), rules = VALUES(rules), unit_value = VALUES(unit_value),
		redeem_begin_time = LEAST(redeem_begin_time, VALUES(redeem_begin_time)),
		redeem_end_time = GREATEST(redeem_end_time, VALUES(redeem_end_time))`)
	return err
}
