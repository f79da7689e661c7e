package store_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

func TestAUnitIsRestoredOnce(t *testing.T) {
	f := open(t)
	id, other := f.create(draft(3)), f.create(draft(1))
	f.decrement(id, purchase("a", 1), purchase("b", 2), purchase("c", 3))
	f.decrement(other, purchase("a", 4))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			_, err := f.Restore(t.Context(), id, []voucher.Return{
				{Sequence: 1, OrderID: 1, Units: 1}, {Sequence: 1, OrderID: 1, Units: 1}, {Sequence: 2, OrderID: 2, Units: 1},
				{Sequence: 3, OrderID: 4, Units: 1}, {Sequence: 99, OrderID: 99, Units: 1}, // another's order, and no entry
			})
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	summary := f.summary(id)
	assert.Equal(t, []int64{2, 2, 3}, []int64{summary.Voucher.RemainingStock, summary.Ledger[0].Restored, summary.EntryCount})
	assert.Zero(t, f.summary(other).Ledger[0].Restored)
}

func TestReturnsCanBeRepeatedAndReordered(t *testing.T) {
	f, threeAtOnce, three := open(t), draft(5), purchase("a", 1)
	threeAtOnce.MaxQuantity, three.Quantity = 3, 3
	id := f.create(threeAtOnce)
	f.decrement(id, three)
	for _, step := range []struct{ told, restored, remaining int64 }{{2, 2, 4}, {1, 0, 4}, {2, 0, 4}, {-1, 0, 4}, {99, 1, 5}, {3, 0, 5}} {
		restored, err := f.Restore(t.Context(), id, []voucher.Return{{Sequence: 1, OrderID: 1, Units: int32(step.told)}})
		require.NoError(t, err)
		assert.Equal(t, []int64{step.restored, step.remaining}, append([]int64{restored}, f.remaining(id)...), "%+v", step)
	}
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

func TestAVoucherThatLostItsSettlementRowStillSellsAndSettles(t *testing.T) {
	f := open(t)
	id := f.create(draft(9))
	_, err := f.db.Exec("DELETE FROM settlements")
	require.NoError(t, err)
	assert.True(t, f.summary(id).SettlementMissing)
	snapshots, err := f.Snapshots(t.Context(), []int64{id})
	require.NoError(t, err)
	assert.Len(t, snapshots, 1)

	f.decrement(id, purchase("a", 1))
	unsettled, err := f.Unsettled(t.Context(), 0, 10)
	require.NoError(t, err)
	assert.Equal(t, []voucher.Position{{VoucherID: id, LastSequence: 1}}, unsettled)
	require.NoError(t, f.Settle(t.Context(), []voucher.Position{{VoucherID: id, SettledSequence: 1}}))
	assert.False(t, f.summary(id).SettlementMissing)
}

func TestASnapshotNamesTheUnsettledUsersOfASaleThatRefuses(t *testing.T) {
	f := open(t)
	soldOut, onSale := f.create(draft(3)), f.create(draft(3))
	f.decrement(soldOut, purchase("a", 1), purchase("b", 2), purchase("c", 3))
	f.decrement(onSale, purchase("d", 4))
	require.NoError(t, f.Settle(t.Context(), []voucher.Position{{VoucherID: soldOut, SettledSequence: 1}}))
	snapshots, err := f.Snapshots(t.Context(), []int64{soldOut, onSale})
	require.NoError(t, err)
	assert.Equal(t, []string{"b", "c"}, snapshots[0].UnsettledUsers)
	assert.Empty(t, snapshots[1].UnsettledUsers)
}
