package e2e

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// The subtests take turns at one proxy.
func TestCheapRefusals(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderReplicas: 2}, harness.WithProxy())

	t.Run("need no lock and no DecrementStock", func(t *testing.T) {
		user := harness.Unique("user")
		require.NoError(t, s.Redis.Set(t.Context(), userLockKey(user), "another replica", 0).Err())
		decrements := s.Proxy.Count("DecrementStock")
		for want, id := range map[reason.Reason]int64{
			reason.SoldOut:        s.NewVoucher(t, &voucherv1.Voucher{}),
			reason.SalePaused:     s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, Paused: true}),
			reason.SaleNotStarted: s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, BeginTime: harness.In(time.Hour)}),
			reason.SaleEnded: s.NewVoucher(t, &voucherv1.Voucher{
				TotalStock: 1, BeginTime: harness.In(-time.Hour), EndTime: harness.In(0),
			}),
			reason.NotFound: math.MaxInt64,
		} {
			harness.RequireReason(t, want, failure(s.Backend.Place(t.Context(), id, user, "click")))
		}
		assert.Equal(t, decrements, s.Proxy.Count("DecrementStock"))
	})

	t.Run("go on while another user's unit is in transit", func(t *testing.T) {
		defer s.Proxy.Trap("ListUnsettledLedgers").Open() // stalls the reconciler
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
		takeUnit(t, s, id, harness.Unique("user"))
		decrements := s.Proxy.Count("DecrementStock")
		harness.RequireReason(t, reason.SoldOut, failure(s.Backend.Place(t.Context(), id, harness.Unique("user"), "click")))
		assert.Equal(t, decrements, s.Proxy.Count("DecrementStock"))
	})

	t.Run("resume after one refusal by voucher-svc", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
		must(s.Backend.At(0).Place(t.Context(), id, harness.Unique("user"), "click"))(t)
		decrements := s.Proxy.Count("DecrementStock")
		for range 5 {
			harness.RequireReason(t, reason.SoldOut, failure(s.Backend.At(0).Place(t.Context(), id, harness.Unique("user"), "click")))
		}
		assert.LessOrEqual(t, s.Proxy.Count("DecrementStock"), decrements+1)
	})

	t.Run("never come from a snapshot that leaves out a user in transit", func(t *testing.T) {
		defer s.Proxy.Trap("ListUnsettledLedgers").Open()
		id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}), harness.Unique("user")
		entry := takeUnit(t, s, id, user).GetEntry()
		trap := s.Proxy.Trap("SnapshotSales")
		outcome := placeInBackground(t, s.Backend, id, user, "click")
		snapshot := trap.Next(t)
		// As when there are too many to list.
		snapshot.Forward(t).(*voucherv1.SnapshotSalesResponse).GetSnapshots()[0].UnsettledUserIds = nil
		trap.Open()
		snapshot.Deliver()

		assert.Equal(t, entry.GetOrderId(), must(outcome())(t).GetId())
	})

	t.Run("never go to a user whose unit is in transit", func(t *testing.T) {
		defer s.Proxy.Trap("ListUnsettledLedgers").Open() // stalls the reconciler
		retried, clicked := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
		user := harness.Unique("user")

		entry := takeUnit(t, s, retried, user).GetEntry()
		assert.Equal(t, entry.GetOrderId(), must(s.Backend.Place(t.Context(), retried, user, "click"))(t).GetId())

		takeUnit(t, s, clicked, user)
		harness.RequireReason(t, reason.AlreadyOrdered, failure(s.Backend.Place(t.Context(), clicked, user, "another click")))
	})

	t.Run("never go to a user with orders", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
		dead := must(s.Backend.Cancel(t.Context(), s.Buy(t, id).GetId()))(t)
		must(s.Backend.Place(t.Context(), id, "second buyer", "click"))(t)
		s.AwaitSettled(t, id)
		must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Paused: true}, "paused"))(t)
		time.Sleep(maxStaleness) // so any snapshot is both closed and settled

		harness.RequireReason(t, reason.AlreadyOrdered, failure(s.Backend.Place(t.Context(), id, "second buyer", "another click")))
		harness.RequireSame(t, dead, must(s.Backend.Place(t.Context(), id, dead.GetUserId(), dead.GetRequestId()))(t))
	})

	t.Run("rest on a read made after the snapshot", func(t *testing.T) {
		id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}), harness.Unique("user")
		trap := s.Proxy.Trap("SnapshotSales")
		slow := placeInBackground(t, s.Backend.At(0), id, user, "click")
		snapshot := trap.Next(t)
		trap.Open()
		order := must(s.Backend.At(1).Place(t.Context(), id, user, "click"))(t)
		settled := []*voucherv1.LedgerPosition{{VoucherId: id, SettledSequence: 1}}
		must(s.Internal.SettleLedgers(t.Context(), &voucherv1.SettleLedgersRequest{Positions: settled}))(t)
		snapshot.Deliver()

		harness.RequireSame(t, order, must(slow())(t))
	})

	t.Run("never say not started after the beginning", func(t *testing.T) {
		begin := harness.In(500 * time.Millisecond)
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, BeginTime: begin})
		trap := s.Proxy.Trap("SnapshotSales")
		outcome := placeInBackground(t, s.Backend, id, harness.Unique("user"), "click")
		snapshot := trap.Next(t)
		snapshot.Forward(t)
		time.Sleep(time.Until(begin.AsTime()))
		trap.Open()
		snapshot.Deliver()

		must(outcome())(t)
	})

	t.Run("are at most 250 ms stale", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{})
		awaitEverywhere(t, s, id, reason.SoldOut)
		must(s.Admin.Adjust(t.Context(), id, 2, harness.Unique("restock")))(t)
		time.Sleep(maxStaleness)

		for replica := range 2 {
			must(s.Backend.At(replica).Place(t.Context(), id, harness.Unique("user"), "click"))(t)
		}
	})
}

// maxStaleness is how long before a call the reason for its refusal may have held.
const maxStaleness = 250 * time.Millisecond

// A quiet sale's snapshot is used at any age, but only to let a buyer pass.
func TestAnOldSnapshotRefusesNobody(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, user, replica := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9}), harness.Unique("user"), s.Backend.At(0)
	must(replica.Place(t.Context(), id, user, "first"))(t)
	change := func(to *voucherv1.Voucher, fields ...string) {
		to.Id = id
		must(s.Admin.Update(t.Context(), to, fields...))(t)
		time.Sleep(250 * time.Millisecond) // for which a refusal may be stale
	}

	change(&voucherv1.Voucher{PerUserLimit: 5}, "per_user_limit")
	must(replica.Place(t.Context(), id, user, "second"))(t)
	change(&voucherv1.Voucher{MaxQuantity: 2}, "max_quantity")
	must(replica.PlaceMany(t.Context(), id, harness.Unique("user"), "first", 2))(t)
	change(&voucherv1.Voucher{Paused: true}, "paused")
	harness.RequireReason(t, reason.SalePaused, failure(replica.Place(t.Context(), id, harness.Unique("user"), "first")))
}
