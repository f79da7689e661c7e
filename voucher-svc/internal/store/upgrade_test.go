package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/voucher-svc/internal/store"
	"github.com/seckill/seckill/voucher-svc/internal/store/migrations"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

func TestTheLedgerOfSchema2IsCheckedAgainstItsVoucher(t *testing.T) {
	database, pools, db := dbtest.Released(t, migrations.All)
	f := fixture{store.New(pools, voucher.Defaults{}), t, db}
	exec := func(statement string) {
		_, err := db.Exec(statement)
		require.NoError(t, err)
	}
	exec(`INSERT INTO vouchers (id, request_digest, shop_id, title, subtitle, rules, pay_value, actual_value, currency, external_ref,
		initial_stock, total_stock, remaining_stock, last_seq, begin_time, end_time, per_user_limit, payment_window_ns, paused, hidden)
		VALUES (7, '', 1, '午餐 🍜', '', '', 400, 0, 'EUR', '', 9000, 9000, 4002, 2500, '2020-01-01', '2999-01-01', 2, 1, FALSE, FALSE)`)
	exec(`INSERT INTO ledger (voucher_id, seq, order_id, user_id, purchase_number, request_id, quantity, pay_value, currency,
		create_time, pay_deadline, restored) SELECT 7, n, n, n, 1, CONCAT('seckill:offer:draw:', n), 2, 800, IF(n = 1001, 'USD', 'EUR'),
		'2020-01-01 00:00:00.000001', '2020-01-02', n = 2500 FROM ` + dbtest.Numbers + " WHERE n <= 2500")

	assert.ErrorContains(t, database.ChangeFormat(t.Context()), "(voucher_id, seq) = (7, 1001)")
	exec("UPDATE schema2_ledger SET currency = 'EUR'")
	require.NoError(t, database.ChangeFormat(t.Context()))

	s := f.summary(7)
	assert.Equal(t, []any{"午餐 🍜", int64(400), int64(5000), int64(2)},
		[]any{s.Voucher.Title, s.Voucher.PayValue, s.Ledger[0].Taken, s.Ledger[0].Restored})
	entries, _, err := f.Entries(t.Context(), 7, 2499, 2500)
	require.NoError(t, err)
	assert.Equal(t, []voucher.Entry{{
		Key: voucher.Key{Buyer: voucher.Buyer{VoucherID: 7, UserID: "2500"}, PurchaseNumber: 1}, Sequence: 2500, OrderID: 2500,
		RequestID: "seckill:offer:draw:2500", Origin: origin.Origin{Kind: origin.Draw, ID: 2500}, Quantity: 2, ReturnedUnits: 2,
		CreateTime: time.Date(2020, 1, 1, 0, 0, 0, 1000, time.UTC), PayDeadline: time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC),
	}}, entries)
	assert.EqualValues(t, 8, f.create(draft(1)))
	_, fresh := dbtest.Open(t, migrations.All)
	assert.Equal(t, dbtest.Tables(t, fresh), dbtest.Tables(t, db), "an upgraded database has the tables of a new one")
}
