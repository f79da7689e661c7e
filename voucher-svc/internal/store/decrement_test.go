package store_test

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

func purchase(user string, orderID int64) voucher.Purchase {
	return voucher.Purchase{
		Key:      voucher.Key{Buyer: voucher.Buyer{UserID: user}, PurchaseNumber: 1},
		Quantity: 1, OrderID: orderID, RequestID: "r" + strconv.FormatInt(orderID, 10),
	}
}

func (f fixture) decrement(id int64, purchases ...voucher.Purchase) []voucher.Outcome {
	results, err := f.Decrement(f.t.Context(), id, of(id, purchases...))
	assert.NoError(f.t, err)
	return xslices.Map(results, func(r voucher.Result) voucher.Outcome { return r.Outcome })
}

func of(id int64, purchases ...voucher.Purchase) []voucher.Purchase {
	for i := range purchases {
		purchases[i].VoucherID = id
	}
	return purchases
}

// share runs one transaction for several vouchers.
func (f fixture) share(batches ...[]voucher.Purchase) []voucher.Outcome {
	results, err := f.DecrementFree(f.t.Context(), slices.Concat(batches...))
	require.NoError(f.t, err)
	return xslices.Map(results, func(r voucher.Result) voucher.Outcome { return r.Outcome })
}

func (f fixture) remaining(ids ...int64) []int64 {
	return xslices.Map(ids, func(id int64) int64 { return f.summary(id).Voucher.RemainingStock })
}

func TestARepeatFailsNoNeighbour(t *testing.T) {
	f := open(t)
	id, other := f.create(draft(4)), f.create(draft(1))
	f.decrement(other, purchase("ab", 1))
	f.decrement(id, purchase("ab", 2))
	assert.Equal(t, []voucher.Outcome{voucher.AlreadyTaken, voucher.Taken}, f.decrement(id, purchase("ab", 3), purchase("Ab", 4)))
	assert.Equal(t, []voucher.Outcome{voucher.Taken, voucher.Taken, voucher.RefusedSoldOut, voucher.AlreadyTaken},
		f.decrement(id, purchase("ab ", 5), purchase("c", 6), purchase("d", 7), purchase("Ab", 8)))

	entries, now, err := f.Entries(t.Context(), id, 1, 3)
	require.NoError(t, err)
	assert.Equal(t, []string{"Ab", "ab "}, xslices.Map(entries, func(e voucher.Entry) string { return e.UserID }))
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

func TestVouchersShareATransaction(t *testing.T) {
	f := open(t)
	one, two, alsoTwo := f.create(draft(5)), f.create(draft(5)), f.create(draft(2))
	commits := dbtest.Status(t, f.db, "Com_commit")
	assert.Equal(t, slices.Repeat([]voucher.Outcome{voucher.Taken}, 5), f.share(
		of(one, purchase("a", 1)), of(two, purchase("a", 2), purchase("b", 3)), of(alsoTwo, purchase("a", 4), purchase("b", 5))))
	assert.Equal(t, commits+1, dbtest.Status(t, f.db, "Com_commit"))
	assert.Equal(t, []int64{4, 3, 0}, f.remaining(one, two, alsoTwo))
}

func TestASharedTransactionGivesEachPurchaseItsOwnOutcome(t *testing.T) {
	f := open(t)
	locked, short, repeated, barring := f.create(draft(5)), f.create(draft(1)), f.create(draft(5)), f.create(draft(5))
	f.decrement(repeated, purchase("a", 100))
	_, err := f.Bar(t.Context(), barring, []string{"a"})
	require.NoError(t, err)
	defer dbtest.Hold(t, f.db, fmt.Sprintf("SELECT id FROM vouchers WHERE id = %d FOR UPDATE", locked))()
	assert.Equal(t, []voucher.Outcome{
		voucher.Busy, voucher.Busy, voucher.Taken, voucher.AlreadyTaken, voucher.Taken, voucher.RefusedBarred, voucher.Taken,
		voucher.RefusedSoldOut,
	}, f.share(
		of(404, purchase("a", 1)),
		of(locked, purchase("a", 2)),
		of(short, purchase("a", 3)),
		of(repeated, purchase("a", 4), purchase("b", 5)),
		of(barring, purchase("a", 6), purchase("b", 7)),
		of(short, purchase("b", 8))))
	assert.Equal(t, []int64{5, 0, 3, 4}, f.remaining(locked, short, repeated, barring))
}

func TestAStalledLedgerKeyOrADamagedLedgerSendsEachVoucherOnAlone(t *testing.T) {
	f := open(t)
	id, other := f.create(draft(5)), f.create(draft(5))
	const entry = `INSERT INTO ledger (voucher_id, seq, user_id, purchase_number, order_id, request_id, create_us, deadline_us)
		VALUES (%d, 1, 'z', 1, 3, '', 0, 0)`
	release := dbtest.Hold(t, f.db, fmt.Sprintf(entry, id))
	busy := []voucher.Outcome{voucher.Busy, voucher.Busy}
	assert.Equal(t, busy, f.share(of(other, purchase("a", 2)), of(id, purchase("a", 3))))
	release()
	assert.Equal(t, busy, f.share(of(other, purchase("a", 2)), of(id, purchase("a", 4))), "the voucher's next seq is taken")
	assert.Equal(t, []int64{5, 5}, f.remaining(id, other))
}
