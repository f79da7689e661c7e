package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/store/storetest"
	"github.com/seckill/seckill/pkg/reason"
)

var cancel = order.Cancel(order.ByShop)

func pay(ref string) order.Step { return order.Pay(order.Payment{Type: 4, Ref: ref}) }

// readFeed follows the feed to its end, in pages of a size.
func readFeed(t *testing.T, s *storetest.Shop, after feed.Cursor, filter feed.Filter, size int) (events []feed.Event, next feed.Cursor) {
	t.Helper()
	for {
		page, err := s.Read(t.Context(), after, filter, size)
		require.NoError(t, err)
		require.LessOrEqual(t, len(page.Events), size)
		events, after = append(events, page.Events...), page.Next
		if page.CaughtUp {
			return events, after
		}
	}
}

func eventIDs(events []feed.Event, _ feed.Cursor) []string { return xslices.Map(events, feed.Event.ID) }

func totals(t *testing.T, s *storetest.Shop, voucherID int64) map[order.Status]int64 {
	sale, _, err := s.Stats(t.Context(), voucherID)
	require.NoError(t, err)
	byStatus := map[order.Status]int64{}
	for status := range order.Statuses {
		if tally, money := sale.Total(status); tally.Orders > 0 {
			byStatus[status] = tally.Orders
			assert.Equal(t, tally.Orders*storetest.Price, money.Value)
		}
	}
	return byStatus
}

func TestEveryPageSizeAndFilterTellsTheSameStory(t *testing.T) {
	s, random := storetest.Open(t), rand.New(rand.NewPCG(1, 2))
	var orders []int64
	var made int
	for range 30 {
		span := s.Sell(1+random.Int64N(3), 1+random.IntN(4))
		for sequence := span.After + 1; sequence <= span.Through; sequence++ {
			orders, made = append(orders, 100_000*span.VoucherID+sequence), made+1
		}
		random.Shuffle(len(orders), func(i, j int) { orders[i], orders[j] = orders[j], orders[i] })
		for _, step := range []order.Step{
			pay(fmt.Sprint(made)), order.RequestRefund(fmt.Sprint(made), "why", 0),
			order.ResolveRefund(fmt.Sprint(made), random.IntN(2) == 0, false), cancel,
		} {
			changed, err := s.Orders.ChangeMany(t.Context(), orders[:min(len(orders), 3)], order.TheSystem, step)
			require.NoError(t, err)
			made += len(changed)
		}
		s.Publish()
		s.Settle(span)
	}
	s.Publish()

	all, _ := readFeed(t, s, feed.Oldest, feed.Filter{}, 1000)
	require.Len(t, all, made)
	replayed := map[int64]order.Order{}
	for i, e := range all {
		require.EqualValues(t, i+1, e.Number)
		require.Equal(t, replayed[e.Order.OrderID].Version+1, e.Order.Version)
		replayed[e.Order.OrderID] = e.Order
	}
	for _, id := range orders {
		stored, err := s.Orders.Get(t.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, []any{stored.Entry, stored.Status, stored.Version, stored.PayTime}, []any{
			replayed[id].Entry, replayed[id].Status, replayed[id].Version, replayed[id].PayTime,
		})
	}

	middle := all[len(all)/2].Time()
	longest := slices.MaxFunc(all, func(a, b feed.Event) int { return int(a.Order.Version - b.Order.Version) }).Order.OrderID
	for _, c := range []struct {
		filter feed.Filter
		admits func(feed.Event) bool
	}{
		{feed.Filter{}, func(feed.Event) bool { return true }},
		{feed.Filter{VoucherID: 2}, func(e feed.Event) bool { return e.Order.VoucherID == 2 }},
		{
			feed.Filter{Types: []order.EventType{order.WasPaid, order.WasRefunded}},
			func(e feed.Event) bool { return e.Type == order.WasPaid || e.Type == order.WasRefunded },
		},
		{feed.Filter{End: middle}, func(e feed.Event) bool { return e.Time().Before(middle) }},
		{feed.Filter{OrderID: longest}, func(e feed.Event) bool { return e.Order.OrderID == longest }},
		{
			feed.Filter{OrderID: longest, Types: []order.EventType{order.WasPaid}},
			func(e feed.Event) bool { return e.Order.OrderID == longest && e.Type == order.WasPaid },
		},
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(e feed.Event) bool { return !c.admits(e) })
		require.NotEmpty(t, want)
		for _, size := range []int{1, 2, 7, 1000} {
			got, _ := readFeed(t, s, feed.Oldest, c.filter, size)
			require.Equal(t, want, got, "%+v in pages of %d", c.filter, size)
		}
	}
}

func TestAChangeWaitsForItsPlacedAndHoldsNoOtherVoucher(t *testing.T) {
	s := storetest.Open(t)
	unsettled := s.Sell(1, 1)
	s.Change(100_001, pay("a"))
	s.Exec("INSERT INTO waiting_runs (units, size, voucher_id, type, from_status, to_status, last_seq, change_time, changes) " +
		"SELECT 0, size, voucher_id, type, from_status, to_status, last_seq, change_time, changes FROM waiting_runs, " +
		dbtest.Numbers + " WHERE n <= 1500")
	s.Settle(s.Sell(2, 1))
	s.Change(200_001, cancel)
	s.Publish()
	events, cursor := readFeed(t, s, feed.Oldest, feed.Filter{}, 10)
	assert.Equal(t, []string{"200001-1", "200001-2"}, eventIDs(events, cursor))
	assert.Empty(t, eventIDs(readFeed(t, s, feed.Oldest, feed.Filter{OrderID: 100_001}, 10)))

	s.Exec("DELETE FROM waiting_runs WHERE id > 1")
	s.Settle(unsettled)
	s.Publish()
	assert.Equal(t, []string{"100001-1", "100001-2"}, eventIDs(readFeed(t, s, cursor, feed.Filter{}, 10)))
}

func TestAChangeThatCommitsLateIsNotSkipped(t *testing.T) {
	s := storetest.Open(t)
	s.Settle(s.Sell(1, 2))
	before, err := s.Orders.Get(t.Context(), 100_001)
	require.NoError(t, err)
	after := before
	require.NoError(t, after.Take(cancel, before.CreateTime))

	var cursor feed.Cursor
	require.NoError(t, mysqldb.Transact(t.Context(), s.Pools.Sale, func(tx mysqldb.Session) error {
		require.NoError(t, store.RecordEvents(t.Context(), tx, []order.Transition{{Before: before, After: after}}))
		s.Change(100_002, cancel)
		s.Publish()
		var events []feed.Event
		events, cursor = readFeed(t, s, feed.Oldest, feed.Filter{}, 10)
		assert.Equal(t, []string{"100001-1", "100002-1", "100002-2"}, eventIDs(events, cursor))
		return nil
	}))
	s.Publish()
	assert.Equal(t, []string{"100001-2"}, eventIDs(readFeed(t, s, cursor, feed.Filter{}, 10)))
}

func TestTwoJobsAtOncePublishOnce(t *testing.T) {
	s := storetest.Open(t)
	first, second := s.Sell(1, 2), s.Sell(1, 1)
	s.Settle(first)
	s.Change(100_001, cancel)
	release := dbtest.Hold(t, s.DB, "SELECT id FROM feed FOR UPDATE")
	var jobs sync.WaitGroup
	for range 2 {
		jobs.Go(func() { s.Publish() })
		jobs.Go(func() { // as after a death between the feed and the ledger
			assert.NoError(t, s.PublishPlaced(t.Context(), []order.Span{{VoucherID: 1, Through: second.Through}}))
		})
	}
	dbtest.AwaitBlocked(t, s.DB, 4)
	release()
	jobs.Wait()
	assert.ElementsMatch(t, []string{"100001-1", "100002-1", "100003-1", "100001-2"},
		eventIDs(readFeed(t, s, feed.Oldest, feed.Filter{}, 10)))
	assert.Equal(t, map[order.Status]int64{order.Unpaid: 2, order.Cancelled: 1}, totals(t, s, 1))
}

func TestARunThatACrashLeavesWaitingAfterItsPublicationCountsOnce(t *testing.T) {
	s := storetest.Open(t)
	s.Settle(s.Sell(1, 2))
	s.Change(100_001, cancel)
	s.Exec("CREATE TABLE undeleted AS SELECT * FROM waiting_runs")
	s.Publish()
	_, cursor := readFeed(t, s, feed.Oldest, feed.Filter{}, 10)

	s.Exec("INSERT INTO waiting_runs SELECT * FROM undeleted")
	current, err := s.Orders.CurrentStats(t.Context(), 1, nil)
	require.NoError(t, err)
	cancelled, _ := current.Total(order.Cancelled)
	assert.EqualValues(t, 1, cancelled.Orders)
	s.Publish()

	s.Exec("INSERT INTO waiting_runs SELECT * FROM undeleted")
	_, err = s.DropOlder(t.Context(), 0)
	require.NoError(t, err)
	s.Publish()
	assert.Empty(t, eventIDs(readFeed(t, s, cursor, feed.Filter{}, 10)))
}

func TestARunIsNotTakenForAnEarlierOneWithItsID(t *testing.T) {
	s := storetest.Open(t)
	s.Settle(s.Sell(1, 2))
	_, cursor := readFeed(t, s, feed.Oldest, feed.Filter{}, 10)
	s.Change(100_001, cancel)
	s.Publish()
	s.Exec("TRUNCATE waiting_runs") // which resets its ids, as a resharding does
	s.Change(100_002, cancel)
	s.Publish()
	assert.Equal(t, []string{"100001-2", "100002-2"}, eventIDs(readFeed(t, s, cursor, feed.Filter{}, 10)))
}

func TestAHistoryPassesOverAChangeThatStillWaits(t *testing.T) {
	s := storetest.Open(t)
	s.Settle(s.Sell(1, 1))
	s.Change(100_001, pay("a"))
	s.Publish()
	s.Change(100_001, order.RequestRefund("r", "", 0))
	assert.Equal(t, []string{"100001-1", "100001-2"}, eventIDs(readFeed(t, s, feed.Oldest, feed.Filter{OrderID: 100_001}, 10)))
}

func TestACursorThatWouldLeaveAGapIsRefused(t *testing.T) {
	s := storetest.Open(t)
	_, atStart := readFeed(t, s, feed.Oldest, feed.Filter{}, 10)
	s.Settle(s.Sell(1, 2))
	_, afterOld := readFeed(t, s, atStart, feed.Filter{}, 10)
	s.Exec("UPDATE event_runs SET publish_time = NOW(6) - INTERVAL 2 HOUR")
	s.Change(100_001, cancel)
	s.Publish()
	_, err := s.DropOlder(t.Context(), time.Hour)
	require.NoError(t, err)

	recent, err := s.Seek(t.Context(), time.Now().Add(-time.Hour))
	require.NoError(t, err)
	for _, cursor := range []feed.Cursor{feed.Oldest, afterOld, recent} {
		assert.Equal(t, []string{"100001-2"}, eventIDs(readFeed(t, s, cursor, feed.Filter{}, 10)))
	}
	assert.Equal(t, []string{"100001-2"}, eventIDs(readFeed(t, s, feed.Oldest, feed.Filter{OrderID: 100_001}, 10)))
	for cursor, want := range map[feed.Cursor]string{
		atStart:                                  "older than --event-retention",
		{FeedID: afterOld.FeedID + 1, Number: 2}: "another installation",
		{FeedID: afterOld.FeedID, Number: 4}:     "restored from a backup",
	} {
		_, err := s.Read(t.Context(), cursor, feed.Filter{}, 10)
		assert.ErrorContains(t, err, want)
	}
	_, err = s.Seek(t.Context(), time.Now().Add(-3*time.Hour))
	assert.Equal(t, reason.CursorExpired, reason.Of(err))
	assert.Equal(t, map[order.Status]int64{order.Unpaid: 1, order.Cancelled: 1}, totals(t, s, 1))
}

func TestARecountAddsTheOrdersThatHadNoEvents(t *testing.T) {
	s := storetest.Open(t)
	s.SettleUntold(s.Sell(1, 1500))
	s.SettleUntold(s.Sell(2, 1))
	s.Exec("UPDATE orders SET status = 2 WHERE voucher_id = 1 AND seq <= 10")
	s.Change(100_001, order.Redeem("till", 0, order.Window{}))
	s.Exec("INSERT INTO uncounted_sales VALUES (1), (2)")
	s.Publish()
	_, complete, err := s.Stats(t.Context(), 1)
	require.NoError(t, err)
	assert.False(t, complete)

	unsettled := s.Sell(1, 2)
	s.Change(101_501, cancel)
	s.Change(100_011, cancel)
	release := dbtest.Hold(t, s.DB, "SELECT id FROM feed FOR UPDATE")
	var steps sync.WaitGroup
	for range 2 {
		steps.Go(func() { assert.NoError(t, s.Recount(t.Context(), 1)) })
	}
	dbtest.AwaitBlocked(t, s.DB, 2)
	release()
	steps.Wait()
	require.NoError(t, s.Recount(t.Context(), 2))
	s.Settle(unsettled)
	s.Publish()

	assert.Contains(t, eventIDs(readFeed(t, s, feed.Oldest, feed.Filter{}, 10)), "100001-2", "its change waits for no PLACED")
	assert.Equal(t, map[order.Status]int64{order.Unpaid: 1490, order.Paid: 9, order.Redeemed: 1, order.Cancelled: 2}, totals(t, s, 1))
	assert.Equal(t, map[order.Status]int64{order.Unpaid: 1}, totals(t, s, 2))
	sale, complete, err := s.Stats(t.Context(), 1)
	require.NoError(t, err)
	assert.True(t, complete)
	var placed int64
	for _, orders := range sale.Timeline.Orders {
		placed += orders
	}
	assert.EqualValues(t, 1502, placed)
	require.NoError(t, s.Recount(t.Context(), 2))
	assert.Equal(t, map[order.Status]int64{order.Unpaid: 1}, totals(t, s, 2), "a repeat changes nothing")
}

func TestReadsCostNoMoreInALargeSale(t *testing.T) {
	s := storetest.Open(t)
	for range 10 {
		s.Settle(s.Sell(1, 1000))
	}
	for i := range int64(200) {
		s.Change(100_001+i, pay(fmt.Sprint(i)))
	}
	s.Publish()
	for name, call := range map[string]func(){
		"statistics":  func() { assert.EqualValues(t, 9800, totals(t, s, 1)[order.Unpaid]) },
		"a history":   func() { assert.Len(t, eventIDs(readFeed(t, s, feed.Oldest, feed.Filter{OrderID: 100_100}, 10)), 2) },
		"an idle job": s.Publish,
	} {
		rows, _ := dbtest.Cost(t, s.DB, call)
		assert.Less(t, rows, 30, name)
	}
}
