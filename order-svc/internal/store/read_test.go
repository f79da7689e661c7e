package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
)

func TestPagesFollowEachOtherThroughEqualTimes(t *testing.T) {
	later := entry(1, 3, "b")
	later.CreateTime = past.Add(time.Microsecond)
	f := open(t, entry(1, 1, "a"), entry(1, 2, "a"), later, entry(2, 1, "a"), entry(2, 2, "b"))
	f.change(102, order.Cancel(order.ByShop))
	for filter, want := range map[store.Filter][]int64{
		{}:                                 {103, 202, 201, 102, 101},
		{Buyer: order.Buyer{VoucherID: 1}}: {103, 102, 101},
		{Buyer: order.Buyer{UserID: "a"}}:  {201, 102, 101},
		{Buyer: order.Buyer{VoucherID: 1, UserID: "a"}}: {102, 101},
		{Status: order.Cancelled}:                       {102},
		{Begin: later.CreateTime}:                       {103},
		{End: later.CreateTime, Status: order.Unpaid}:   {202, 201, 101},
	} {
		var listed []int64
		for {
			page, err := f.List(t.Context(), filter, 2)
			require.NoError(t, err)
			listed = append(listed, ids(page)...)
			if len(page) < 2 {
				break
			}
			filter.Before = store.CursorOf(page[1])
		}
		assert.Equal(t, want, listed, "%+v", filter)
	}
}

// The 30,000 orders are a second apart. The oldest 20 are voucher 2's, and of the oldest 40 every other one is refunding.
// The oldest 6,000 belong to one user, but for those that are refunding, which belong to another.
func TestEveryFilterExaminesABoundedNumberOfRows(t *testing.T) {
	const stored, pageSize = 30_000, 10
	f := open(t)
	_, err := f.db.Exec(`INSERT INTO orders
		(voucher_id, seq, id, user_id, purchase_number, request_id, create_us, deadline_us, status)
		SELECT IF(n <= 20, 2, 1), n, n, IF(n <= 40 AND n % 2, 'rare', IF(n <= 6000, 'common', n)), n, n,
			? + n * 1000000, ?, IF(n <= 40 AND n % 2, 5, 1)
		FROM `+dbtest.Numbers+` WHERE n <= ?`, past.UnixMicro(), future.UnixMicro(), stored)
	require.NoError(t, err)
	at := func(n int) time.Time { return past.Add(time.Duration(n) * time.Second) }
	matches := func(f store.Filter, n int) bool {
		user, voucher, status := fmt.Sprint(n), int64(1), order.Unpaid
		if n <= 6000 {
			user = "common"
		}
		if n <= 40 && n%2 == 1 {
			user, status = "rare", order.Refunding
		}
		if n <= 20 {
			voucher = 2
		}
		return (f.UserID == "" || f.UserID == user) && (f.VoucherID == 0 || f.VoucherID == voucher) &&
			(f.Status == 0 || f.Status == status) && (f.End.IsZero() || at(n).Before(f.End))
	}

	for _, user := range []string{"", "rare", "common"} {
		for _, voucherID := range []int64{0, 1, 2} {
			for _, status := range []order.Status{0, order.Unpaid, order.Refunding, order.Refunded} {
				for _, end := range []time.Time{{}, at(30), at(stored)} {
					filter := store.Filter{Buyer: order.Buyer{VoucherID: voucherID, UserID: user}, Status: status, End: end}
					want := []int64{}
					for n := stored; n > 0 && len(want) < pageSize; n-- {
						if matches(filter, n) {
							want = append(want, int64(n))
						}
					}
					var page []order.Order
					rows, statements := dbtest.Cost(t, f.db, func() { page, err = f.List(t.Context(), filter, pageSize) })
					require.NoError(t, err)
					assert.Equal(t, want, append([]int64{}, ids(page)...), "%+v", filter)
					assert.LessOrEqual(t, rows, statements*(mysqldb.Window+pageSize), "for each statement of %+v", filter)
					// Where an index narrows the filter, the rest costs a window on each of the others.
					if user != "common" || voucherID == 2 || status > order.Unpaid || end.Equal(at(30)) {
						assert.Less(t, rows, 4*mysqldb.Window+500, "%+v", filter)
					}
				}
			}
		}
	}
}
