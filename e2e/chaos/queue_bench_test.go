package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// fillDraw opens a draw that waits for its public value, and writes its entrants with SQL.
func (s *shop) fillDraw(entrants, stock int) (voucherID int64) {
	id := s.stack.NewVoucher(s, &voucherv1.Voucher{
		TotalStock: int64(stock), Admission: voucherv1.Admission_ADMISSION_DRAW, DrawSource: "The benchmark", BeginTime: harness.In(0),
	})
	s.enter(id, 0, entrants)
	harness.Exec(s, s.stack.VoucherDB, "UPDATE vouchers"+setEntrants+"id = ?", entrants, id)
	return id
}

// fillSizes is fillDraw for a voucher with variants, which share the entrants and the stock evenly.
func (s *shop) fillSizes(sizes, entrants, stock int) (voucherID int64) {
	v := &voucherv1.Voucher{Admission: voucherv1.Admission_ADMISSION_DRAW, DrawSource: "The benchmark", BeginTime: harness.In(0)}
	for i := range sizes {
		v.Variants = append(v.Variants, &voucherv1.Variant{Name: fmt.Sprint("Size ", i), TotalStock: int64(stock / sizes)})
	}
	id, each := s.stack.NewVoucher(s, v), entrants/sizes
	for i := range sizes {
		s.enter(id, i+1, each)
	}
	harness.Exec(s, s.stack.VoucherDB, "UPDATE variants"+setEntrants+"voucher_id = ?", each, id)
	harness.Exec(s, s.stack.VoucherDB, "UPDATE vouchers"+setEntrants+"id = ?", each*sizes, id)
	return id
}

const setEntrants = " SET entrants = ?, last_ticket = entrants, waiting = entrants, wanted_units = entrants WHERE "

func (s *shop) enter(id int64, variant, entrants int) {
	harness.Exec(s, s.stack.VoucherDB, `INSERT INTO tickets
		(voucher_id, variant_id, ticket, user_id, latest, quantity, state, order_id, join_time)
		WITH RECURSIVE thousand (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM thousand WHERE n < 999),
		numbers (n) AS (SELECT 1000 * high.n + low.n + 1 FROM thousand high, thousand low)
		SELECT ?, ?, n, CONCAT('entrant-', n + ?), TRUE, 1, 1, 0, NOW(6) FROM numbers WHERE n <= ? ORDER BY n`,
		id, variant, variant*entrants, entrants)
}

// holdDraw returns how long it took until every winner's order was stored.
func (s *shop) holdDraw(id int64, winners int) time.Duration {
	began := time.Now()
	_, err := s.orders.HoldDraw(s.Context(), &orderv1.HoldDrawRequest{VoucherId: id, PublicValue: "4 8 15 16 23 42"})
	require.NoError(s, err)
	s.awaitOrders(id, winners)
	return time.Since(began)
}

func (s *shop) awaitOrders(id int64, orders int) {
	testenv.Await(s, "the offers are stored", func() bool {
		return harness.Count(s, s.stack.OrderDB, "SELECT COUNT(*) FROM orders WHERE voucher_id = ?", id) == orders
	})
}

// slowestOffer has some of a draw's winners cancel, and returns the longest wait for the next offer.
func (s *shop) slowestOffer(id int64, winners, returns int) (slowest time.Duration) {
	for i, o := range s.stack.Orders(s, id)[:returns] {
		began := time.Now()
		_, err := s.orders.CancelOrder(s.Context(), &orderv1.CancelOrderRequest{OrderId: o.GetId()})
		require.NoError(s, err)
		s.awaitOrders(id, winners+i+1)
		slowest = max(slowest, time.Since(began))
	}
	return slowest
}

func BenchmarkOverloadByDraw(b *testing.B) {
	const few, readers, reads, rounds, returns = 1000, 64, 10_000, 7, 20
	s, entrants, winners := newShop(b), scaled(1_000_000), scaled(10_000)
	large, small := s.fillDraw(entrants, winners), s.fillDraw(few, few/100)
	took := s.holdDraw(large, winners)
	s.judge(took <= time.Minute, "%d orders of a draw of %d stored after %.1f s; target: within 60", winners, entrants, took.Seconds())
	s.holdDraw(small, few/100)

	readTime := func(id int64, waiters int) float64 {
		began := time.Now()
		require.Equal(b, reads, harness.Crowd(reads, readers, func(int) error {
			_, err := s.orders.GetWaitlistEntry(b.Context(), &orderv1.GetWaitlistEntryRequest{
				VoucherId: id, UserId: fmt.Sprint("entrant-", 1+rand.N(waiters)),
			})
			return err
		})[harness.OK])
		return time.Since(began).Seconds()
	}
	var ratios []float64
	for range rounds {
		ratios = append(ratios, readTime(large, entrants)/readTime(small, few))
	}
	slices.Sort(ratios)
	s.judge(ratios[rounds/2] <= 1.2,
		"reading a place among %d takes %.2f (%.2f to %.2f) of the time among %d; target: at most 1.2", entrants,
		ratios[rounds/2], ratios[0], ratios[rounds-1], few)

	slowest := s.slowestOffer(large, winners, returns)
	s.judge(slowest <= time.Second,
		"a returned unit was offered after %d ms at worst, of %d; target: within 1000", slowest.Milliseconds(), returns)
	s.stack.AwaitCleanAudit(b, large)
	s.judgeMemory(300, "voucher-svc-1", "order-svc-1", "order-svc-2")
}

func BenchmarkOverloadByDrawInSizes(b *testing.B) {
	const sizes = 20
	s, entrants, winners := newShop(b), scaled(1_000_000), sizes*max(scaled(10_000)/sizes, 1)
	id := s.fillSizes(sizes, entrants, winners)
	took := s.holdDraw(id, winners)
	s.judge(took <= 10*time.Second, "%d orders of a draw of %d in %d sizes stored after %.1f s; target: within 10",
		winners, entrants, sizes, took.Seconds())
	s.stack.AwaitCleanAudit(b, id)
	s.judgeMemory(300, "voucher-svc-1", "order-svc-1", "order-svc-2")
}
