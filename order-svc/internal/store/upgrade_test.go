package store_test

import (
	"cmp"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/mysqldb/schema"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/store/migrations"
	"github.com/seckill/seckill/pkg/reason"
)

// openSchema2 has 2,500 unpaid orders of voucher 1, each for two units at 400.
func openSchema2(t *testing.T) (fixture, schema.Database) {
	database, pools, db := dbtest.Released(t, migrations.All)
	f := fixture{store.New(pools), t, db, pools}
	f.exec(`INSERT INTO orders (voucher_id, seq, id, user_id, purchase_number, request_id, quantity, pay_value, currency,
		create_time, pay_deadline) SELECT 1, n, n, n, 1, n, 2, 800, 'EUR', '2020-01-01 00:00:00.000001', '2920-01-01 00:00:00.000001'
		FROM ` + dbtest.Numbers + " WHERE n <= 2500")
	return f, database
}

func (f fixture) get(id int64) order.Order {
	o, err := f.Get(f.t.Context(), id)
	require.NoError(f.t, err)
	return o
}

func TestTheListsOfSchema2BecomeRowsWhateverTheirText(t *testing.T) {
	f, database := openSchema2(t)
	texts := []string{"a", "A", "a ", `"\'`, "<&>", "午餐🍜", "\x00\n", "null", "007", "[1]", "?", "é", "e\u0301"}
	var refused []order.RecordedPayment
	for i, text := range texts {
		refused = append(refused, order.RecordedPayment{Ref: text, Type: 2, Amount: new(int64(1<<62 + i)), Reason: reason.AlreadyPaid})
	}
	refused[1].Amount, refused[1].Cause = nil, reason.SoldOut
	asJSON := func(list any) []byte {
		text, err := json.Marshal(list)
		require.NoError(t, err)
		return text
	}
	_, err := f.db.Exec(`UPDATE orders SET status = 6, version = 70, pay_type = 4, payment_ref = 'p', redeem_code = 'CODE', pay_time = ?,
		use_time = ?, redeem_request_id = 'last', refund_time = ?, refund_reason = '太贵了 🙃', sold_deadline = ?,
		refund_requests = ?, undone_redemptions = ?, refused_payments = ? WHERE id = 1500`,
		past, past.Add(time.Hour), past.Add(2*time.Hour), past.Add(time.Minute), asJSON(texts), asJSON(texts), asJSON(refused))
	require.NoError(t, err)
	f.exec("INSERT INTO payments VALUES ('p', 'CODE', 1500)")

	require.NoError(t, database.ChangeFormat(t.Context()))

	o := f.get(1500)
	assert.Equal(t, texts, xslices.Map(o.RefundRequests, func(r order.RefundRequest) string { return r.ID }))
	for _, p := range refused {
		assert.NotZero(t, o.Redemption(p.Ref).UndoneVersion, "%q", p.Ref)
		stored, err := f.Payment(t.Context(), p.Ref)
		require.NoError(t, err)
		refund, err := f.Refund(t.Context(), stored.RefundID())
		require.NoError(t, err)
		assert.Equal(t, []any{p.Ref, *cmp.Or(p.Amount, new(int64(800))), "EUR", order.RefundUntracked, p.Reason, p.Cause},
			[]any{refund.PaymentRef, refund.Amount, refund.Currency, refund.State, stored.Reason, stored.Cause})
	}
	assert.Equal(t, []any{"p", "CODE", "last", "太贵了 🙃", int64(800), int32(2), texts[12]},
		[]any{o.PaymentRef, o.RedeemCode, o.RedeemRequestID, o.RefundReason, o.RefundedAmount, o.ConsumedUnits(), o.RefundRequestID})
	assert.Equal(t, []time.Time{past, past, past.Add(time.Minute), past.Add(time.Hour), past.Add(2 * time.Hour), future},
		[]time.Time{o.CreateTime, o.PayTime, o.PayDeadline, o.UseTime, o.RefundTime, o.Deadline})
	_, fresh := dbtest.Open(t, migrations.All)
	assert.Equal(t, dbtest.Tables(t, fresh), dbtest.Tables(t, f.db), "an upgraded database has the tables of a new one")
}

func TestAReferenceWithSeveralOutcomesInSchema2KeepsOne(t *testing.T) {
	f, database := openSchema2(t)
	f.exec(`UPDATE orders SET status = 4, cancel_reason = 3, version = 4, cancel_time = NOW(), update_time = NOW(), refused_payments =
		'[{"ref":"paid","type":4,"reason":"ORDER_EXPIRED"},{"ref":"twice","type":4,"amount":7,"reason":"ORDER_EXPIRED"}]'
		WHERE id IN (1, 2, 2000)`)
	f.exec(`UPDATE orders SET status = 2, version = 2, pay_type = 4, payment_ref = 'paid', redeem_code = 'CODE', pay_time = NOW()
		WHERE id = 1500`)
	f.exec("INSERT INTO payments VALUES ('paid', 'CODE', 1500)")
	f.exec(`UPDATE orders SET voucher_id = 2, pay_value = 0, status = 2, payment_not_needed = TRUE, pay_time = create_time, version = 2,
		refused_payments = '[{"ref":"no sum","type":4,"reason":"ALREADY_PAID"}]' WHERE id = 3`)
	require.NoError(t, database.ChangeFormat(t.Context()))

	refunds, err := f.Refunds(t.Context(), store.Scope{}, order.RefundUntracked, store.RefundCursor{}, 10)
	require.NoError(t, err)
	require.Len(t, refunds, 1)
	assert.Equal(t, []any{"twice", int64(7)}, []any{refunds[0].PaymentRef, refunds[0].Amount})
	assert.Equal(t, "paid", f.get(1500).PaymentRef)
	unmatched, err := f.UnmatchedPayments(t.Context(), store.Scope{}, 0, "", 10)
	require.NoError(t, err)
	require.Len(t, unmatched, 1)
	assert.Equal(t, "no sum", unmatched[0].Ref)
	confirmed, err := f.ConfirmRefund(t.Context(), refunds[0].RefundID, "re_1")
	require.NoError(t, err)
	assert.Equal(t, order.RefundSent, confirmed.State)
}

func TestAnOriginLeavesItsRequestID(t *testing.T) {
	f, database := openSchema2(t)
	origins := map[string]origin.Origin{
		"seckill:offer:draw:7": {Kind: origin.Draw, ID: 7}, "seckill:offer:waitlist:8": {Kind: origin.Waitlist, ID: 8},
		"seckill:replaces:8133185222157008897": {Kind: origin.Replacement, ID: 8133185222157008897},
		// In schema 1, a buyer could choose these.
		"seckill:replaces:x": {}, "seckill:offer:1": {}, "SECKILL:replaces:1": {}, "seckill:replaces:": {}, "seckill:午餐": {},
		"seckill:replaces:99999999999999999999": {},
	}
	id := 0
	for requestID := range origins {
		id++
		_, err := f.db.Exec("UPDATE orders SET request_id = ? WHERE id = ?", requestID, id)
		require.NoError(t, err)
	}
	require.NoError(t, database.ChangeFormat(t.Context()))
	for id := range int64(len(origins)) {
		o := f.get(id + 1)
		assert.Equal(t, origins[o.RequestID], o.Origin, o.RequestID)
	}
}

func TestARowThatWouldReadDifferentlyStopsTheChangeUntilItIsCorrected(t *testing.T) {
	f, database := openSchema2(t)
	f.exec("UPDATE orders SET pay_value = 801 WHERE id = 1700")
	f.exec("INSERT INTO payments VALUES ('of no order', 'CODE', 9)")
	assert.ErrorIs(t, database.Migrate(t.Context()), schema.ErrEarlierFormat)
	assert.ErrorIs(t, database.Check(t.Context()), schema.ErrEarlierFormat)

	assert.ErrorContains(t, database.ChangeFormat(t.Context()), "schema2_orders: the row with (voucher_id, seq) = (1, 1700)")
	assert.Error(t, database.Check(t.Context()))
	f.exec("UPDATE schema2_orders SET pay_value = 800")
	assert.ErrorContains(t, database.ChangeFormat(t.Context()), `schema2_payments: the row with (payment_ref) = ("of no order")`)
	f.exec("DELETE FROM schema2_payments")
	require.NoError(t, database.ChangeFormat(t.Context()))

	counts, err := f.Count(t.Context(), order.Span{VoucherID: 1, Through: 2500})
	require.NoError(t, err)
	assert.EqualValues(t, 2500, counts[1])
}

func TestAnUpgradeKeepsExtensionsAndBeginsItsOutageAtTheLastSignOfLife(t *testing.T) {
	f, database := openSchema2(t)
	f.exec("INSERT INTO reprieves VALUES (1, NOW(), '2999-01-01')")
	f.exec("UPDATE feed SET publish_time = '2021-01-01'")
	f.exec("UPDATE orders SET id = 1 << 62 WHERE id = 1")

	require.NoError(t, database.ChangeFormat(t.Context()))

	beat, _, err := f.ReadHeartbeat(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 2021, beat.Time.Year())
	until, err := f.ExtendedUntil(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, 2999, until.Year())
	claimed, err := f.LastClaimed(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 1<<62, claimed, "new ids lie above every old one")
}
