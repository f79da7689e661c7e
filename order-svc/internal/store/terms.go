package store

import (
	"context"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const termsColumns = "voucher_id, terms_version, shop_id, title, rules, actual_value, redeem_begin_time, redeem_end_time"

// Terms implements terms.Store on two pools.
type Terms struct{ reads, writes *mysqldb.Pool }

// TermsForSale is for a purchase, which no reader may hold up.
func (s *Store) TermsForSale() Terms { return Terms{s.pools.Sale, s.pools.Sale} }

// TermsForReader is for everyone else.
func (s *Store) TermsForReader() Terms { return Terms{s.pools.Reads, s.pools.Background} }

// Load implements terms.Store.
func (t Terms) Load(ctx context.Context, keys []order.TermsKey) ([]order.Terms, error) {
	fields := func(t *order.Terms) []any {
		return []any{
			&t.VoucherID, &t.Version, &t.ShopID, &t.Title, &t.Rules, &t.ActualValue,
			(*optionalTime)(&t.Window.Begin), (*optionalTime)(&t.Window.End),
		}
	}
	wanted := mysqldb.AnyOf(keys, "voucher_id = ? AND terms_version = ?",
		func(key order.TermsKey) mysqldb.Row { return mysqldb.Row{key.VoucherID, key.Version} })
	return mysqldb.Query(ctx, t.reads, fields,
		"SELECT "+termsColumns+" FROM terms FORCE INDEX (PRIMARY) WHERE TRUE"+wanted.SQL, wanted.Args...)
}

// Save implements terms.Store. LEAST and GREATEST give NULL, an open end, if either side has it.
func (t Terms) Save(ctx context.Context, sold order.Terms) error {
	row := mysqldb.Row{
		sold.VoucherID, sold.Version, sold.ShopID, sold.Title, sold.Rules, sold.ActualValue,
		optionalTime(sold.Window.Begin), optionalTime(sold.Window.End),
	}
	_, err := mysqldb.InsertRows(ctx, t.writes, "terms ("+termsColumns+")", []mysqldb.Row{row},
		`redeem_begin_time = LEAST(redeem_begin_time, VALUES(redeem_begin_time)),
		redeem_end_time = GREATEST(redeem_end_time, VALUES(redeem_end_time))`)
	return err
}
