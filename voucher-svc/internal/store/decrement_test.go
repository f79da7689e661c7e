package store_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/voucher-svc/internal/store"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

func purchase(user string, orderID int64) voucher.Purchase {
	return voucher.Purchase{
		Key: voucher.Key{UserID: user, PurchaseNumber: 1}, Quantity: 1, OrderID: orderID, RequestID: "r" + strconv.FormatInt(orderID, 10),
	}
}

func (f fixture) decrement(id int64, purchases ...voucher.Purchase) []voucher.Outcome {
	results, err := f.Decrement(f.t.Context(), id, purchases)
	assert.NoError(f.t, err)
	return xslices.Map(results, func(r voucher.Result) voucher.Outcome { return r.Outcome })
}

// share runs one shared transaction and tells which batches it met.
func (f fixture) share(batches ...store.SharedBatch) []bool {
	results, err := f.DecrementShared(f.t.Context(), batches)
	require.NoError(f.t, err)
	return xslices.Map(results, func(r []voucher.Result) bool { return r != nil })
}

func (f fixture) remaining(ids ...int64) []int64 {
	return xslices.Map(ids, func(id int64) int64 { return f.summary(id).Voucher.RemainingStock })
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
	assert.Equal(t, []bool{true, true, true}, f.share(
		store.VoucherBatch(one, purchase("a", 1)),
		store.VoucherBatch(two, purchase("a", 2), purchase("b", 3)),
		store.VoucherBatch(alsoTwo, purchase("a", 4), purchase("b", 5))))
	assert.Equal(t, []int64{4, 3, 0}, f.remaining(one, two, alsoTwo))
}

func TestASharedTransactionLeavesWhatItCannotMeet(t *testing.T) {
	f := open(t)
	locked, short, twice, plenty := f.create(draft(5)), f.create(draft(1)), f.create(draft(1)), f.create(draft(9000))
	tooMany := make([]voucher.Purchase, store.MaxSharedEntries)
	for i := range tooMany {
		tooMany[i] = purchase(strconv.Itoa(i), int64(100+i))
	}
	release := dbtest.Hold(t, f.db, fmt.Sprintf("SELECT id FROM vouchers WHERE id = %d FOR UPDATE", locked))
	defer release()
	assert.Equal(t, []bool{false, false, false, true, false, false}, f.share(
		store.VoucherBatch(404, purchase("a", 1)),
		store.VoucherBatch(locked, purchase("a", 2)),
		store.VoucherBatch(short, purchase("a", 3), purchase("b", 4)),
		store.VoucherBatch(twice, purchase("a", 5)),
		store.VoucherBatch(twice, purchase("b", 6)),
		store.VoucherBatch(plenty, tooMany...)))
	assert.Equal(t, []int64{5, 1, 0, 9000}, f.remaining(locked, short, twice, plenty))
}

func TestARepeatVoidsASharedTransaction(t *testing.T) {
	f := open(t)
	id, other := f.create(draft(5)), f.create(draft(5))
	f.decrement(id, purchase("a", 1))
	assert.Equal(t, []bool{false, false}, f.share(store.VoucherBatch(other, purchase("a", 2)), store.VoucherBatch(id, purchase("a", 3))))
	assert.Equal(t, []int64{4, 5}, f.remaining(id, other))
}

func TestAStalledLedgerKeyVoidsASharedTransaction(t *testing.T) {
	f := open(t)
	id, other := f.create(draft(5)), f.create(draft(5))
	release := dbtest.Hold(t, f.db,
		"INSERT INTO ledger (voucher_id, seq, user_id, purchase_number, order_id, request_id, pay_value, currency, "+
			"create_time, pay_deadline) VALUES (404, 1, 'a', 1, 3, '', 0, '', NOW(), NOW())")
	assert.Equal(t, []bool{false, false}, f.share(store.VoucherBatch(other, purchase("a", 2)), store.VoucherBatch(id, purchase("a", 3))))
	release()
	assert.Equal(t, []int64{5, 5}, f.remaining(id, other))
}

func TestAnOrderIDThatAnotherVoucherIsJustTakingFailsNoNeighbour(t *testing.T) {
	f := open(t)
	id := f.create(draft(2))
	release := dbtest.Hold(t, f.db, `INSERT INTO ledger
		(voucher_id, seq, user_id, purchase_number, order_id, request_id, pay_value, currency, create_time, pay_deadline)
		VALUES (99, 1, 'a', 1, 7, 'r', 0, '', NOW(), NOW())`)
	var purchases sync.WaitGroup
	purchases.Go(func() {
		assert.Equal(t, []voucher.Outcome{voucher.OrderIDInUse, voucher.Taken, voucher.Taken},
			f.decrement(id, purchase("a", 7), purchase("b", 8), purchase("c", 9)))
	})
	dbtest.AwaitBlocked(t, f.db, 1)
	release()
	purchases.Wait()
}
