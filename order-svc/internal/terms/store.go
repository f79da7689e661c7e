package terms

import (
	"context"
	"strings"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const columns = "voucher_id, terms_version, shop_id, title, rules, actual_value, redeem_begin_time, redeem_end_time"

func selectTerms(ctx context.Context, session mysqldb.Session, keys []order.TermsKey) ([]order.Terms, error) {
	var args []any
	for _, key := range keys {
		args = append(args, key.VoucherID, key.Version)
	}
	return mysqldb.Query(ctx, session, func(t *order.Terms) []any {
		return []any{&t.VoucherID, &t.Version, &t.ShopID, &t.Title, &t.Rules, &t.ActualValue, (*mysqldb.OptionalTime)(&t.Window.Begin), (*mysqldb.OptionalTime)(&t.Window.End)}
	}, "SELECT "+columns+" FROM terms FORCE INDEX (PRIMARY) WHERE FALSE"+strings.Repeat(" OR voucher_id = ? AND terms_version = ?", len(keys)), args...)
}

// saveTerms lets a stored window only widen. LEAST and GREATEST give NULL, an open end, if either side has it.
func saveTerms(ctx context.Context, session mysqldb.Session, t order.Terms) error {
	_, err := mysqldb.Exec(ctx, session, "INSERT INTO terms ("+columns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON DUPLICATE KEY UPDATE
		redeem_begin_time = LEAST(redeem_begin_time, VALUES(redeem_begin_time)), redeem_end_time = GREATEST(redeem_end_time, VALUES(redeem_end_time))`,
		t.VoucherID, t.Version, t.ShopID, t.Title, t.Rules, t.ActualValue, mysqldb.OptionalTime(t.Window.Begin), mysqldb.OptionalTime(t.Window.End))
	return err
}
