package e2e

import (
	"database/sql"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// ownStatement marks a test's statement, which passes while order-svc's are stalled.
const ownStatement = "/* the test's */ "

// soldOutQueue is a sale whose one unit is in an unpaid order, and for which someone waits.
type soldOutQueue struct {
	*harness.Stack
	t       *testing.T
	voucher int64
	order   *orderv1.Order
}

func newSoldOutQueue(t *testing.T, s *harness.Stack) soldOutQueue {
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, Admission: voucherv1.Admission_ADMISSION_WAITLIST})
	q := soldOutQueue{s, t, id, s.Buy(t, id)}
	must(s.Backend.Retrying().JoinWaitlist(t.Context(), &orderv1.JoinWaitlistRequest{VoucherId: id, UserId: harness.Unique("user")}))(t)
	s.AwaitSettled(t, id)
	testenv.Await(t, "the heart beats", func() bool {
		return harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM heartbeat WHERE beat_time > NOW(6) - INTERVAL 3 SECOND") == 1
	})
	return q
}

// passAnHour moves the sale and the last heartbeat into the past, as if whatever is wrong had lasted that long.
func (q soldOutQueue) passAnHour() {
	const earlier = " SET create_us = create_us - 3600000000, deadline_us = deadline_us - 3600000000"
	harness.Exec(q.t, q.OrderDB, ownStatement+"UPDATE heartbeat SET beat_time = beat_time - INTERVAL 1 HOUR")
	harness.Exec(q.t, q.OrderDB, ownStatement+"DELETE FROM outages")
	harness.Exec(q.t, q.VoucherDB, "UPDATE ledger"+earlier+" WHERE voucher_id = ?", q.voucher)
	harness.Exec(q.t, q.OrderDB, ownStatement+"UPDATE orders"+earlier+
		", sold_deadline_us = sold_deadline_us - 3600000000, event_time = event_time - INTERVAL 1 HOUR WHERE voucher_id = ?", q.voucher)
}

// awaitFailure waits for one more failed pass of a job, and does something else meanwhile.
func (q soldOutQueue) awaitFailure(job string, meanwhile func()) {
	failures := func() float64 {
		return harness.Metric(q.t, q.Info().OrderMetricsAddrs, "seckill_reconciler_failures_total", `task="`+job+`"`)
	}
	before := failures()
	testenv.Await(q.t, job+" fails", func() bool {
		meanwhile()
		return failures() > before
	})
}

// requireNoOffer adds a unit, which must stay with voucher-svc.
func (q soldOutQueue) requireNoOffer(meanwhile func()) {
	must(q.Admin.Retrying().Adjust(q.t.Context(), q.voucher, 1, harness.Unique("restock")))(q.t)
	q.awaitFailure("offer", meanwhile)
	require.Equal(q.t, 1, harness.Count(q.t, q.VoucherDB, "SELECT COUNT(*) FROM ledger WHERE voucher_id = ?", q.voucher))
}

// requireTimeBack wants most of the order's 15 minutes back, and no more than those.
func (q soldOutQueue) requireTimeBack() {
	var o *orderv1.Order
	testenv.Await(q.t, "the order has a deadline ahead, or has expired", func() bool {
		o = must(q.Backend.Retrying().Get(q.t.Context(), q.order.GetId()))(q.t)
		return o.GetStatus() != unpaid || time.Until(o.GetPayDeadline().AsTime()) > 0
	})
	require.Equal(q.t, unpaid, o.GetStatus())
	assert.WithinRange(q.t, o.GetPayDeadline().AsTime(), time.Now().Add(13*time.Minute), time.Now().Add(15*time.Minute))
	must(q.Backend.Retrying().Pay(q.t.Context(), o.GetId(), harness.Unique("payment")))(q.t)
	q.AwaitCleanAudit(q.t, q.voucher)
}

func nothing() {}

// The subtests take turns at one stack.
func TestAnOutageCostsNoBuyerTheirTime(t *testing.T) {
	t.Parallel()
	var stall sync.RWMutex
	orderDSN := harness.TappedDatabase(t, testenv.Orders, func(statement string) {
		if !strings.HasPrefix(statement, ownStatement) {
			stall.RLock()
			defer stall.RUnlock()
		}
	})
	s := harness.Start(t, stack.Config{OrderDSN: orderDSN})

	t.Run("the order database stalls", func(t *testing.T) {
		q := newSoldOutQueue(t, s)
		stall.Lock()
		resume := sync.OnceFunc(stall.Unlock)
		defer resume()
		q.requireNoOffer(nothing)
		q.passAnHour()
		resume()
		q.requireTimeBack()
		assert.Equal(t, "system", requireHistory(t, s, q.order.GetId(), "PLACED EXTENDED PAID")[1].GetActor())
		testenv.Await(t, "the offer is made", func() bool { return len(s.Orders(t, q.voucher)) == 2 })
		assert.Contains(t, s.Log(t, "order-svc-1"), "an outage has ended")
	})

	t.Run("the table of orders is read-only", func(t *testing.T) {
		q := newSoldOutQueue(t, s)
		for _, db := range harness.Behind(t, s.Info().OrderDSN) {
			backup := must(db.Conn(t.Context()))(t)
			defer backup.Close()
			must(backup.ExecContext(t.Context(), "LOCK TABLES orders READ"))(t)
			defer func() { must(backup.ExecContext(t.Context(), "UNLOCK TABLES"))(t) }()
		}
		q.requireNoOffer(nothing)
	})

	for _, process := range []string{"order-svc-1", "voucher-svc-1", "redis"} {
		t.Run(process+" is down", func(t *testing.T) {
			q := newSoldOutQueue(t, s)
			require.NoError(t, s.Kill(process))
			if process != "order-svc-1" {
				q.awaitFailure("heartbeat", nothing)
			}
			q.passAnHour()
			require.NoError(t, s.Revive(t.Context(), process))
			q.requireTimeBack()
		})
	}

	t.Run("deadlines that have not come are moved too", func(t *testing.T) {
		q := newSoldOutQueue(t, s)
		require.NoError(t, s.Kill("order-svc-1"))
		q.passAnHour()
		deadline := time.Now().Add(10 * time.Minute).UnixMicro()
		for db, table := range map[*sql.DB]string{s.VoucherDB: "ledger", s.OrderDB: "orders"} {
			harness.Exec(t, db, "UPDATE "+table+" SET deadline_us = ? WHERE voucher_id = ?", deadline, q.voucher)
		}
		require.NoError(t, s.Revive(t.Context(), "order-svc-1"))
		testenv.Await(t, "the buyer sees the hour that they get back", func() bool {
			return time.Until(s.Orders(t, q.voucher)[0].GetPayDeadline().AsTime()) > time.Hour
		})
	})

	t.Run("an order is stored late", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
		require.NoError(t, s.Kill("order-svc-1"))
		entry := takeUnit(t, s, id, harness.Unique("user")).GetEntry()
		harness.Exec(t, s.VoucherDB, `UPDATE ledger SET create_us = create_us - 600000000,
			deadline_us = deadline_us - 600000000 WHERE voucher_id = ?`, id)
		harness.Exec(t, s.OrderDB, "DELETE FROM outages")
		require.NoError(t, s.Revive(t.Context(), "order-svc-1"))
		s.AwaitSettled(t, id)
		assert.True(t, s.Orders(t, id)[0].GetPayDeadline().AsTime().After(time.UnixMicro(entry.GetPayDeadlineMicros())))
	})
}

func TestClocksThatDisagreeStopOffersAndExpiry(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{}, harness.WithProxy())
	for direction, skew := range map[string]time.Duration{"ahead of": 2 * time.Hour, "behind": -2 * time.Hour} {
		t.Run("the order database is "+direction+" the other", func(t *testing.T) {
			q := newSoldOutQueue(t, s)
			trap := s.Proxy.Trap("ReadClock")
			misread := func() {
				call := trap.Next(t)
				call.Forward(t).(*voucherv1.ReadClockResponse).ServerTime = timestamppb.New(time.Now().Add(-skew))
				call.Deliver()
			}
			testenv.Await(t, "the log and the metric say why", func() bool {
				misread()
				measured := harness.Metric(t, s.Info().OrderMetricsAddrs, "seckill_clock_skew_seconds")
				return math.Abs(measured-skew.Seconds()) < 60 &&
					strings.Contains(s.Log(t, "order-svc-1"), direction+" the voucher database's")
			})
			q.passAnHour()
			q.requireNoOffer(misread)

			trap.Open()
			q.requireTimeBack()
			testenv.Await(t, "the offer is made", func() bool { return len(s.Orders(t, q.voucher)) == 2 })
			assert.InDelta(t, 0, harness.Metric(t, s.Info().OrderMetricsAddrs, "seckill_clock_skew_seconds"), 1)
		})
	}
}
