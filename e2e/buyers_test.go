package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestBuyerActsOnlyAsThemselves(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5}), harness.Unique("user")
	buyer, other := s.SignIn(t, user), s.Buy(t, id)

	own := must(buyer.Place(t.Context(), id, "", "click"))(t)
	assert.Equal(t, user, own.GetUserId())
	harness.RequireSame(t, own, must(buyer.Place(t.Context(), id, user, "click"))(t))
	harness.RequireSame(t, &orderv1.ListOrdersResponse{Orders: []*orderv1.Order{own}},
		must(buyer.ListOrders(t.Context(), &orderv1.ListOrdersRequest{VoucherId: id}))(t))

	harness.RequireReason(t, reason.PermissionDenied, failure(buyer.Place(t.Context(), id, other.GetUserId(), other.GetRequestId())))
	harness.RequireReason(t, reason.PermissionDenied,
		failure(buyer.ListOrders(t.Context(), &orderv1.ListOrdersRequest{UserId: other.GetUserId()})))
	harness.RequireReason(t, reason.NotFound, failure(buyer.Get(t.Context(), other.GetId())))
	harness.RequireReason(t, reason.NotFound, failure(buyer.Cancel(t.Context(), other.GetId())))
	harness.RequireReason(t, reason.NotFound, failure(buyer.AskRefund(t.Context(), other.GetId(), "refund")))
	harness.RequireSame(t, other, must(s.Backend.Get(t.Context(), other.GetId()))(t))

	assert.Equal(t, orderv1.CancelReason_CANCEL_REASON_BUYER, must(buyer.Cancel(t.Context(), own.GetId()))(t).GetCancelReason())
}

func TestHiddenVoucherIsNotThereForBuyers(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	shop, buyer := newShop(), s.SignIn(t, harness.Unique("user"))
	id := s.NewVoucher(t, &voucherv1.Voucher{ShopId: shop, TotalStock: 5})
	read, list := &voucherv1.GetVoucherRequest{VoucherId: id}, &voucherv1.ListVouchersRequest{ShopId: shop}

	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Hidden: true}, "hidden"))(t)
	harness.RequireReason(t, reason.NotFound, failure(buyer.Place(t.Context(), id, "", "click")))
	harness.RequireReason(t, reason.NotFound, failure(buyer.GetVoucher(t.Context(), read)))
	harness.RequireReason(t, reason.NotFound, failure(watch(t, buyer, id).Recv()))
	stale := firstPurchase(harness.Unique("user")) // from a replica whose snapshot is still public
	stale.PublicOnly = true
	assert.Equal(t, voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_NOT_FOUND, decrement(t, s, id, stale)[0].GetOutcome())
	assert.Empty(t, must(buyer.ListVouchers(t.Context(), list))(t).GetVouchers())
	assert.Len(t, must(s.Backend.ListVouchers(t.Context(), list))(t).GetVouchers(), 1)
	s.Buy(t, id)

	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id}, "hidden"))(t)
	time.Sleep(maxStaleness)
	must(buyer.GetVoucher(t.Context(), read))(t)
	must(buyer.Place(t.Context(), id, "", "click"))(t)

	soldOut := s.NewVoucher(t, &voucherv1.Voucher{Hidden: true})
	harness.RequireReason(t, reason.NotFound, failure(buyer.Place(t.Context(), soldOut, "", "click")))
}

func TestLoginTokens(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderArgs: []string{"--login-token-prefix=session/", "--login-token-field=user"}})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	place := func(header string) (*orderv1.Order, error) {
		return s.Backend.WithHeader(header).Place(t.Context(), id, "", "click")
	}
	must(s.Redis.HSet(t.Context(), "session/good", "user", "alice", "id", "bob").Result())(t)
	must(s.Redis.HSet(t.Context(), "session/nameless", "id", "bob").Result())(t)
	must(s.Redis.HSet(t.Context(), "session/blank", "user", "").Result())(t)
	must(s.Redis.HSet(t.Context(), "login:token:elsewhere", "user", "bob").Result())(t)
	must(s.Redis.Set(t.Context(), "session/no-hash", "bob", 0).Result())(t)

	for _, header := range []string{"good", "Bearer good", "bearer  good"} {
		assert.Equal(t, "alice", must(place(header))(t).GetUserId())
	}
	for _, header := range []string{"GOOD", "nameless", "blank", "elsewhere", "no-hash", "*"} {
		harness.RequireReason(t, reason.Unauthenticated, failure(place(header)))
	}
	must(s.Redis.Del(t.Context(), "session/good").Result())(t)
	harness.RequireReason(t, reason.Unauthenticated, failure(place("good")))

	// An outage must not sign the buyer out.
	require.NoError(t, s.Kill("redis"))
	harness.RequireReason(t, reason.Unavailable, failure(s.Backend.As("good").Place(t.Context(), id, "", "click")))
}

func TestRateLimit(t *testing.T) {
	const perSecond = 5
	s := harness.Start(t, stack.Config{OrderReplicas: 2, OrderArgs: []string{fmt.Sprint("--rate-limit=", perSecond)}})

	t.Run("holds one user over all replicas, and no other", func(t *testing.T) {
		id, began := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1000}), time.Now()
		var admitted, limited atomic.Int64
		stop := inBackground(t, 4, func() {
			_, err := s.Backend.Retrying().Place(t.Context(), id, "hammer", "click")
			if err == nil {
				admitted.Add(1)
				return
			}
			limited.Add(1)
			assert.Equal(t, reason.RateLimited, client.Reason(err))
			assert.Equal(t, codes.ResourceExhausted, status.Code(err))
			assert.Positive(t, client.RetryDelay(err))
			assert.LessOrEqual(t, client.RetryDelay(err), time.Second)
		})
		testenv.Await(t, "the limit bites", func() bool { return limited.Load() > 50 })
		others := harness.Crowd(200, 20, func(int) error {
			return failure(s.Backend.Place(t.Context(), id, harness.Unique("user"), "click"))
		})
		stop()

		assert.Equal(t, outcomes{harness.OK: 200}, others)
		assert.LessOrEqual(t, admitted.Load(), perSecond*(time.Now().Unix()-began.Unix()+1))
		locks := harness.Metric(t, s.Info().OrderMetricsAddrs, "seckill_lock_wait_seconds_count")
		assert.LessOrEqual(t, int64(locks), admitted.Load()+200, "a limited call asks for no lock")
	})

	t.Run("covers a buyer's reads, and ends when it says", func(t *testing.T) {
		buyer := s.SignIn(t, "reader")
		var err error
		testenv.Await(t, "the limit bites", func() bool {
			_, err = buyer.Get(t.Context(), 1)
			return client.Reason(err) == reason.RateLimited
		})
		time.Sleep(client.RetryDelay(err))
		harness.RequireReason(t, reason.NotFound, failure(buyer.Get(t.Context(), 1)))
	})

	t.Run("leaves cheap refusals alone", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{})
		got := harness.Crowd(50, 10, func(int) error { return failure(s.Backend.Place(t.Context(), id, "latecomer", "click")) })
		assert.Equal(t, outcomes{reason.SoldOut: 50}, got)
		assert.Empty(t, must(s.Redis.Keys(t.Context(), "*latecomer").Result())(t))
	})

	t.Run("leaves a winner's retries alone once the sale is closed", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
		testenv.Await(t, "every retry gets the order", func() bool {
			return harness.Crowd(200, 10, func(int) error {
				return failure(s.Backend.Place(t.Context(), id, "winner", "click"))
			})[harness.OK] == 200
		})
	})
}
