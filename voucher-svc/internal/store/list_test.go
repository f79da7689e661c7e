package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/store"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

func TestListsFilterByTheStateThatVouchersReport(t *testing.T) {
	f := open(t)
	early, paused, ended, lapsed, hidden, drawn := draft(0), draft(0), draft(0), draft(1), draft(1), draft(1)
	early.BeginTime = early.EndTime.Add(-time.Hour)
	paused.BeginTime, paused.Paused = early.BeginTime, true
	ended.BeginTime, ended.EndTime, ended.Paused = time.Unix(1, 0), time.Unix(2, 0), true
	lapsed.BeginTime, lapsed.RedeemEndTime = time.Unix(1, 0), time.Unix(2, 0)
	drawn.BeginTime, drawn.Admission, drawn.DrawSource = time.Unix(1, 0), voucher.Draw, "dice"
	hidden.Hidden = true
	f.create(hidden)
	cancelled := f.create(draft(1))
	_, err := f.Cancel(t.Context(), cancelled)
	require.NoError(t, err)
	for state, ids := range map[voucher.State][]int64{
		voucher.NotStarted: {f.create(early), f.create(drawn)}, voucher.Paused: {f.create(paused)},
		voucher.Ended: {f.create(ended), f.create(lapsed)}, voucher.SoldOut: {f.create(draft(0))},
		voucher.OnSale: {f.create(draft(1))}, voucher.Cancelled: {cancelled},
	} {
		listed, err := f.List(t.Context(), store.Filter{State: state, PublicOnly: true}, 10)
		require.NoError(t, err)
		assert.ElementsMatch(t, ids, xslices.Map(listed.Vouchers, func(v voucher.Voucher) int64 { return v.ID }), "state %d", state)
		for _, v := range listed.Vouchers {
			assert.Equal(t, state, v.State())
		}
	}
}

// fill stores 30,000 waiting lists that are on sale, and then changes them.
func (f fixture) fill(assignments string) {
	_, err := f.db.Exec(`INSERT INTO vouchers
		(id, shop_id, initial_stock, total_stock, remaining_stock, begin_time, end_time, per_user_limit, payment_window_ns, admission)
		SELECT n, 1, 1, 1, 1, '2020-01-01', '2999-01-01', 1, 1, 2 FROM ` + dbtest.Numbers + ` WHERE n <= 30000`)
	require.NoError(f.t, err)
	_, err = f.db.Exec(`INSERT INTO descriptions
		(voucher_id, request_digest, title, subtitle, rules, pay_value, actual_value, currency, external_ref)
		SELECT id, '', '', '', '', 0, 0, '', '' FROM vouchers`)
	require.NoError(f.t, err)
	_, err = f.db.Exec("UPDATE vouchers SET " + assignments)
	require.NoError(f.t, err)
}

func TestEveryFilterExaminesABoundedNumberOfRows(t *testing.T) {
	f := open(t)
	f.fill("shop_id = 2, paused = TRUE, waiting = 1 WHERE id <= 3")
	for filter, want := range map[store.Filter]struct{ listed, examined int }{
		{}:                                 {10, 31},
		{BeforeID: 5}:                      {4, 20},
		{ShopID: 2}:                        {3, 20},
		{ShopID: 2, State: voucher.Paused}: {3, 20},
		{PublicOnly: true}:                 {10, 1031},
		{State: voucher.Paused}:            {3, 20},
		{State: voucher.Paused, PublicOnly: true}: {3, 20},
		{ShopID: 1, State: voucher.Ended}:         {0, 20},
		{State: voucher.NotStarted}:               {0, 62_000},
	} {
		var page store.Page
		var err error
		rows, statements := dbtest.Cost(t, f.db, func() { page, err = f.List(t.Context(), filter, 10) })
		require.NoError(t, err)
		assert.Len(t, page.Vouchers, want.listed, "%+v", filter)
		assert.LessOrEqual(t, rows, want.examined, "%+v", filter)
		assert.LessOrEqual(t, rows, statements*(mysqldb.Window+10), "for each statement of %+v", filter)
	}

	t.Run("queues that have nothing to offer are not read", func(t *testing.T) {
		var due []store.Due
		var err error
		rows, _ := dbtest.Cost(t, f.db, func() { due, err = f.DueQueues(t.Context()) })
		require.NoError(t, err)
		assert.Empty(t, due)
		assert.Less(t, rows, 10)
	})
}

func TestAVisitorsCallIsBoundedAndTheirPagesMissNothing(t *testing.T) {
	f := open(t)
	f.fill("hidden = id % 7000 <> 0")
	var found []int64
	for filter := (store.Filter{State: voucher.OnSale, PublicOnly: true}); ; {
		var page store.Page
		var err error
		rows, _ := dbtest.Cost(t, f.db, func() { page, err = f.List(t.Context(), filter, 10) })
		require.NoError(t, err)
		require.Less(t, rows, 3100)
		found = append(found, xslices.Map(page.Vouchers, func(v voucher.Voucher) int64 { return v.ID })...)
		filter.BeforeID = page.NextBeforeID
		if filter.BeforeID == 0 {
			break
		}
	}
	assert.Equal(t, []int64{28000, 21000, 14000, 7000}, found)
}
