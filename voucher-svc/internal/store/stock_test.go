package store_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

func purchase(user string, orderID int64) voucher.Purchase {
	return voucher.Purchase{Key: voucher.Key{UserID: user, PurchaseNumber: 1}, OrderID: orderID, RequestID: "r" + strconv.FormatInt(orderID, 10)}
}

func (f fixture) decrement(id int64, purchases ...voucher.Purchase) []voucher.Outcome {
	results, err := f.Decrement(f.t.Context(), id, purchases)
	assert.NoError(f.t, err)
	return wire.Each(results, func(r voucher.Result) voucher.Outcome { return r.Outcome })
}

func TestARepeatFailsNoNeighbour(t *testing.T) {
	f := open(t)
	id, other := f.create(draft(4)), f.create(draft(1))
	f.decrement(other, purchase("ab", 1))
	f.decrement(id, purchase("ab", 2))
	assert.Equal(t, []voucher.Outcome{voucher.AlreadyTaken, voucher.OrderIDInUse, voucher.Taken},
		f.decrement(id, purchase("ab", 3), purchase("ab ", 1), purchase("Ab", 4)))
	assert.Equal(t, []voucher.Outcome{voucher.Taken, voucher.Taken, voucher.RefusedSoldOut, voucher.AlreadyTaken},
		f.decrement(id, purchase("ab ", 5), purchase("c", 6), purchase("d", 7), purchase("Ab", 8)))

	entries, now, err := f.Entries(t.Context(), id, 1, 3)
	require.NoError(t, err)
	assert.Equal(t, []string{"Ab", "ab "}, wire.Each(entries, func(e voucher.Entry) string { return e.UserID }))
	assert.True(t, now.After(entries[1].CreateTime))
}

// Were the key looked up before the lock, the second request would find no entry, then no stock.
func TestRacersForTheLastUnitBothGetItsEntry(t *testing.T) {
	f := open(t)
	id := f.create(draft(1))
	release := dbtest.Hold(t, f.db, "SELECT id FROM vouchers FOR UPDATE")
	outcomes := make([]voucher.Outcome, 2)
	var racers sync.WaitGroup
	for i := range outcomes {
		racers.Go(func() { outcomes[i] = f.decrement(id, purchase("a", int64(i+1)))[0] })
	}
	dbtest.AwaitBlocked(t, f.db, 2)
	release()
	racers.Wait()
	assert.ElementsMatch(t, []voucher.Outcome{voucher.Taken, voucher.AlreadyTaken}, outcomes)
}

func TestASaleThatEndsDuringTheWaitForItsLockSellsNothing(t *testing.T) {
	f := open(t)
	id := f.create(draft(1))
	release := dbtest.Hold(t, f.db, "SELECT id FROM vouchers FOR UPDATE")
	outcomes := make(chan []voucher.Outcome)
	go func() { outcomes <- f.decrement(id, purchase("a", 1)) }()
	dbtest.AwaitBlocked(t, f.db, 1)
	release("UPDATE vouchers SET end_time = NOW(6)")
	assert.Equal(t, []voucher.Outcome{voucher.RefusedEnded}, <-outcomes)
}

func TestAUnitIsRestoredOnce(t *testing.T) {
	f := open(t)
	id, other := f.create(draft(3)), f.create(draft(1))
	f.decrement(id, purchase("a", 1), purchase("b", 2), purchase("c", 3))
	f.decrement(other, purchase("a", 4))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			_, err := f.Restore(t.Context(), id, []int64{1, 1, 2, 4, 99})
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	summary := f.summary(id)
	assert.Equal(t, []int64{2, 2, 3}, []int64{summary.Voucher.RemainingStock, summary.RestoredCount, summary.EntryCount})
	assert.Zero(t, f.summary(other).RestoredCount)
}

func TestSettling(t *testing.T) {
	f := open(t)
	id := f.create(draft(9))
	settle := func(through int64) []voucher.Position {
		require.NoError(t, f.Settle(t.Context(), []voucher.Position{{VoucherID: id, SettledSequence: through}, {VoucherID: 404}}))
		unsettled, err := f.Unsettled(t.Context(), 0, 10)
		require.NoError(t, err)
		return unsettled
	}
	at := func(settled int64) []voucher.Position {
		return []voucher.Position{{VoucherID: id, SettledSequence: settled, LastSequence: 3}}
	}
	f.decrement(id, purchase("a", 1), purchase("b", 2), purchase("c", 3))
	assert.Equal(t, at(2), settle(2))
	assert.Equal(t, at(2), settle(1), "never back")

	release := dbtest.Hold(t, f.db, "SELECT id FROM vouchers FOR UPDATE")
	assert.Equal(t, at(3), settle(50), "never past the last entry, and without the voucher's lock")
	release()
	assert.Empty(t, settle(3))
}
