package store_test

import (
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/voucher-svc/internal/store"
	"github.com/seckill/seckill/voucher-svc/internal/store/migrations"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type fixture struct {
	*store.Store
	t  *testing.T
	db *sql.DB
}

func open(t *testing.T) fixture {
	pools, db := dbtest.Open(t, migrations.All)
	return fixture{store.New(pools, voucher.Defaults{}), t, db}
}

func draft(stock int64) voucher.Voucher {
	return voucher.Voucher{
		Title: "Lunch", PayValue: 800,
		Sale: voucher.Sale{Counts: voucher.Counts{TotalStock: stock}, EndTime: time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)},
	}
}

func (f fixture) create(v voucher.Voucher) int64 {
	created, err := f.Create(f.t.Context(), v, voucher.Request{})
	require.NoError(f.t, err)
	return created.ID
}

func (f fixture) summary(id int64) voucher.Summary {
	summary, err := f.Summarize(f.t.Context(), id)
	require.NoError(f.t, err)
	return summary
}

func TestAVoucherComesBackAsItWasStored(t *testing.T) {
	f := open(t)
	v := draft(5)
	v.Title, v.Rules, v.Currency = `'; "午餐" 🍜 \`, strings.Repeat("🍜", 4096), " cny"
	created, err := f.Create(t.Context(), v, voucher.Request{ID: "r"})
	require.NoError(t, err)
	again, err := f.Create(t.Context(), v, voucher.Request{ID: "r"})
	require.NoError(t, err)
	again.Now = created.Now
	assert.Equal(t, created, again)
	assert.Equal(t, "CNY", again.Currency)

	v.TotalStock++
	_, err = f.Create(t.Context(), v, voucher.Request{ID: "r"})
	assert.Equal(t, reason.RequestIDReused, reason.Of(err))
}

func TestAnUpdateStoresItsFieldsAndLeavesStockAlone(t *testing.T) {
	f := open(t)
	changes := draft(99)
	changes.ID, changes.Title, changes.Paused, changes.PerUserLimit = f.create(draft(3)), "Dinner", true, 2
	_, err := f.Update(t.Context(), changes, []voucher.Field{"paused", "per_user_limit"}, voucher.Request{})
	require.NoError(t, err)
	v := f.summary(changes.ID).Voucher
	assert.Equal(t, []any{"Lunch", true, int32(2), int64(3)}, []any{v.Title, v.Paused, v.PerUserLimit, v.RemainingStock})
}

func TestAnAdjustmentAppliesOnce(t *testing.T) {
	f := open(t)
	id, other := f.create(draft(3)), f.create(draft(3))
	adjust := func(id, delta int64, requestID string) reason.Reason {
		_, err := f.Adjust(t.Context(), voucher.Adjustment{VoucherID: id, Delta: delta, RequestID: requestID})
		return reason.Of(err)
	}
	assert.Empty(t, adjust(id, -3, "a"))
	assert.Empty(t, adjust(id, -3, "a"))
	assert.Equal(t, reason.RequestIDReused, adjust(id, 1, "a"))
	assert.Equal(t, reason.RequestIDReused, adjust(other, -3, "a"))
	assert.Equal(t, reason.InsufficientStock, adjust(id, -1, "b"))
	assert.Empty(t, adjust(id, 7, "b"), "a refused request leaves its id unused")
	assert.Equal(t, reason.InsufficientStock, adjust(id, -8, "d"))
	assert.Empty(t, adjust(other, 1, "d"), "by any voucher")

	summary := f.summary(id)
	assert.Equal(t, []int64{3, 7, 7}, []int64{summary.Voucher.InitialStock, summary.Voucher.TotalStock, summary.Voucher.RemainingStock})
	assert.Len(t, summary.Adjustments, 2)

	_, err := f.db.Exec(`INSERT INTO adjustments (request_id, voucher_id, delta, create_time)
		WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99)
		SELECT CONCAT(a.i, '-', b.i), ?, 0, NOW() FROM n a, n b`, other)
	require.NoError(t, err)
	assert.Equal(t, reason.TooManyAdjustments, adjust(other, 1, "c"))
}

func TestTheJobsOfABlockedVoucherLeaveConnectionsForTheOthers(t *testing.T) {
	f := open(t)
	blocked, free := f.create(draft(1)), f.create(draft(1))
	defer dbtest.Hold(t, f.db, fmt.Sprintf("SELECT id FROM vouchers WHERE id = %d FOR UPDATE", blocked))()
	var jobs sync.WaitGroup
	defer jobs.Wait()
	for range 4 {
		jobs.Go(func() {
			_, err := f.Restore(t.Context(), blocked, []voucher.Return{{Sequence: 1, OrderID: 1, Units: 1}})
			assert.Equal(t, reason.Unavailable, reason.Of(err))
		})
	}
	dbtest.AwaitBlocked(t, f.db, 1)
	_, err := f.Restore(t.Context(), free, []voucher.Return{{Sequence: 1, OrderID: 1, Units: 1}})
	require.NoError(t, err)
	assert.LessOrEqual(t, dbtest.Status(t, f.db, "Innodb_row_lock_current_waits"), 1)
}

func TestARepeatFinishesWhatACrashHasLeftWithItsClaimAlone(t *testing.T) {
	f := open(t)
	for _, claim := range []string{"creation_claims VALUES (7, 'r', 0)", "adjustment_claims VALUES ('a', 0, 7)"} {
		_, err := f.db.Exec("INSERT INTO " + claim)
		require.NoError(t, err)
	}
	created, err := f.Create(t.Context(), draft(3), voucher.Request{ID: "r"})
	require.NoError(t, err)
	adjusted, err := f.Adjust(t.Context(), voucher.Adjustment{VoucherID: created.ID, Delta: 2, RequestID: "a"})
	require.NoError(t, err)
	assert.Equal(t, []int64{7, 5}, []int64{adjusted.ID, adjusted.TotalStock})
}

func TestTheDeployedVSchemaShardsTheTablesOfAVoucher(t *testing.T) {
	dbtest.RequireDeployedShards(t, testenv.Vouchers, migrations.All)
}
