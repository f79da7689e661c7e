package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestCreateVoucherOncePerRequest(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	request := &voucherv1.CreateVoucherRequest{
		RequestId: harness.Unique("create"), Voucher: &voucherv1.Voucher{Title: "Hotpot", TotalStock: 3, EndTime: harness.In(time.Hour)},
	}
	twin := harness.Go(func() (*voucherv1.CreateVoucherResponse, error) {
		return s.Admin.At(1).CreateVoucher(t.Context(), request)
	})
	v := must(s.Admin.At(0).CreateVoucher(t.Context(), request))(t).GetVoucher()

	harness.RequireSame(t, v, must(twin())(t).GetVoucher())
	harness.RequireSame(t, v, s.Voucher(t, v.GetId()))
	assert.EqualValues(t, 1, v.GetPerUserLimit())
	assert.Equal(t, 15*time.Minute, v.GetPaymentWindow().AsDuration())
	assert.Equal(t, voucherv1.VoucherState_VOUCHER_STATE_ON_SALE, v.GetState())

	request.Voucher.TotalStock++
	harness.RequireReason(t, reason.RequestIDReused, failure(s.Admin.CreateVoucher(t.Context(), request)))
}

func TestUpdateChangesOnlyWhatIsMasked(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, Subtitle: "kept", PayValue: 800})
	order := s.Buy(t, id)
	want := s.Voucher(t, id)
	want.Title, want.PaymentWindow, want.TermsVersion = "New title", durationpb.New(time.Minute), 1

	changes := &voucherv1.Voucher{
		Id: id, Title: want.GetTitle(), PaymentWindow: want.GetPaymentWindow(), TotalStock: 99, RemainingStock: 99, Paused: true,
	}
	changes.BeginTime = timestamppb.New(time.Time{}) // invalid, but not in the mask
	harness.RequireSame(t, want, must(s.Admin.Update(t.Context(), changes, "title", "payment_window"))(t))

	harness.RequireSame(t, want, s.Voucher(t, id))
	harness.RequireSame(t, order, must(s.Backend.Get(t.Context(), order.GetId()))(t))
	later := s.Buy(t, id)
	assert.Equal(t, time.Minute, later.GetPayDeadline().AsTime().Sub(later.GetCreateTime().AsTime()))
}

func TestAnUpdateLogsEachFieldOnce(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5})
	must(s.Admin.At(0).Update(t.Context(), &voucherv1.Voucher{Id: id}, slices.Repeat([]string{"external_ref"}, 100)...))(t)

	log := s.Log(t, "voucher-svc-1")
	assert.Contains(t, log, "external_ref")
	assert.NotRegexp(t, `external_ref\W+external_ref`, log)
}

func TestTermsCanBeCorrectedUntilAUnitIsSold(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PayValue: 800, PerUserLimit: 20, ShopId: 1})
	must(s.Admin.Update(t.Context(),
		&voucherv1.Voucher{Id: id, PayValue: 700, Currency: "eur", PerUserLimit: 2, ShopId: 2}, "pay_value",
		"currency", "per_user_limit", "shop_id"))(t)
	order := s.Buy(t, id)
	assert.Equal(t, "700 EUR", fmt.Sprint(order.GetPayValue(), " ", order.GetCurrency()))
	harness.RequireReason(t, reason.PriceFixed,
		failure(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Currency: "USD"}, "currency")))
	requireInvalid(t, "voucher.shop_id", failure(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, ShopId: 1}, "shop_id")))

	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, BeginTime: harness.In(time.Hour)}, "begin_time"))(t)
	harness.RequireReason(t, reason.PriceFixed,
		failure(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, PayValue: 600}, "pay_value")))
}

func TestLimitOnlyRisesOnceAUnitIsSold(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5})
	user := s.Buy(t, id).GetUserId()
	harness.RequireReason(t, reason.AlreadyOrdered, failure(s.Backend.Place(t.Context(), id, user, "second")))

	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, PerUserLimit: 2}, "per_user_limit"))(t)
	time.Sleep(maxStaleness)
	must(s.Backend.Place(t.Context(), id, user, "second"))(t)

	for _, lower := range []int32{1, 0} {
		requireInvalid(t, "voucher.per_user_limit",
			failure(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, PerUserLimit: lower}, "per_user_limit")))
	}
}

func TestLowerLimitLosesToARaiseThatItWaitedFor(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5})
	s.Buy(t, id)
	raise := harness.Hold(t, s.VoucherDB, "UPDATE vouchers SET per_user_limit = 3 WHERE id = ?", id)
	update := harness.Go(func() (*voucherv1.Voucher, error) {
		return s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, PerUserLimit: 2}, "per_user_limit")
	})
	servers := harness.Behind(t, s.Info().VoucherDSN)
	testenv.Await(t, "the update waits for the row", func() bool {
		return servers.Count(t, "SELECT COUNT(*)"+harness.FromOtherConnections+" AND info REGEXP ?",
			fmt.Sprintf("WHERE vouchers.id = %d( |$)", id)) > 0
	})
	require.NoError(t, raise.Commit())

	requireInvalid(t, "voucher.per_user_limit", failure(update()))
}

func TestPauseTakesEffectAtOnce(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 10})
	awaitEverywhere(t, s, id, harness.OK)

	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Paused: true}, "paused"))(t)

	for replica := range 3 {
		harness.RequireReason(t, reason.SalePaused, failure(s.Backend.At(replica).Place(t.Context(), id, harness.Unique("user"), "click")))
	}
}

func TestAPauseStopsNoDeadline(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	order, payment := s.Buy(t, id), harness.Unique("payment")
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Paused: true}, "paused"))(t)

	bringDeadlinesForward(t, s, "voucher_id = ?", id)

	awaitRemaining(t, s, id, 1)
	for range 2 { // Each copy of a late webhook is told to refund.
		harness.RequireReason(t, reason.OrderExpired, failure(s.Backend.Pay(t.Context(), order.GetId(), payment)))
	}
}

// reopening is a way in which the operator makes a closed sale sell again.
type reopening struct {
	name   string
	stock  int64
	closed reason.Reason
	change func(ctx context.Context, admin harness.Client, voucherID int64) (*voucherv1.Voucher, error)
}

var reopenings = []reopening{
	{"restock", 0, reason.SoldOut, func(ctx context.Context, admin harness.Client, id int64) (*voucherv1.Voucher, error) {
		return admin.Adjust(ctx, id, 3, harness.Unique("restock"))
	}},
	{"resume", 3, reason.SalePaused, func(ctx context.Context, admin harness.Client, id int64) (*voucherv1.Voucher, error) {
		return admin.Update(ctx, &voucherv1.Voucher{Id: id}, "paused")
	}},
}

// reopen returns how long it takes until every replica has sold a unit.
func (r reopening) reopen(t testing.TB, s *harness.Stack) time.Duration {
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: r.stock, Paused: r.closed == reason.SalePaused})
	awaitEverywhere(t, s, id, r.closed)
	began := time.Now()
	must(r.change(t.Context(), s.Admin, id))(t)
	awaitEverywhere(t, s, id, harness.OK)
	took := time.Since(began)
	assert.EqualValues(t, 3, s.AwaitCleanAudit(t, id).GetLiveOrders())
	return took
}

func TestEveryReplicaSellsAgain(t *testing.T) {
	t.Parallel()
	for _, change := range reopenings {
		t.Run(change.name, func(t *testing.T) { change.reopen(t, harness.Shared(t)) })
	}
}

func TestAdjustStockOncePerRequest(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, other := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5}), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5})
	s.Buy(t, id)
	withdrawal := harness.Unique("withdrawal")

	harness.RequireReason(t, reason.InsufficientStock, failure(s.Admin.Adjust(t.Context(), id, -5, withdrawal)))
	for range 2 {
		v := must(s.Admin.Adjust(t.Context(), id, -4, withdrawal))(t)
		assert.EqualValues(t, 1, v.GetTotalStock())
		assert.Zero(t, v.GetRemainingStock())
	}
	harness.RequireReason(t, reason.RequestIDReused, failure(s.Admin.Adjust(t.Context(), id, 4, withdrawal)))
	harness.RequireReason(t, reason.RequestIDReused, failure(s.Admin.Adjust(t.Context(), other, -4, withdrawal)))

	adjustments := s.AwaitCleanAudit(t, id).GetAdjustments()
	require.Len(t, adjustments, 1)
	assert.Equal(t, withdrawal, adjustments[0].GetRequestId())
	assert.EqualValues(t, -4, adjustments[0].GetDelta())
}

func TestRestockUnderLoadSellsExactlyThatMuchMore(t *testing.T) {
	s := harness.Shared(t)
	id, restock := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 30}), harness.Unique("restock")
	var sold atomic.Int64
	stop := inBackground(t, 16, func() {
		if _, err := s.Backend.Place(t.Context(), id, harness.Unique("user"), "click"); err == nil {
			sold.Add(1)
		} else {
			assert.Equal(t, reason.SoldOut, client.Reason(err))
		}
	})
	testenv.Await(t, "the sale is under way", func() bool { return sold.Load() > 0 })

	got := harness.Crowd(4, 4, func(i int) error { return failure(s.Admin.At(i).Adjust(t.Context(), id, 50, restock)) })
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Title: "Fifty more"}, "title"))(t)
	awaitRemaining(t, s, id, 0)
	stop()

	assert.Equal(t, outcomes{harness.OK: 4}, got)
	assert.EqualValues(t, 80, sold.Load())
	assert.EqualValues(t, 80, s.AwaitCleanAudit(t, id).GetLiveOrders())
}
