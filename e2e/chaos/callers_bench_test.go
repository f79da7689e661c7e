package chaos

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// The old draws have twice as many entrants as a replica can keep in order.
func BenchmarkOverloadByOldDraws(b *testing.B) {
	const oldDraws, winners, returns = 20, 100, 20
	s, entrants := newShop(b), scaled(1_000_000)
	var old []int64
	for range oldDraws {
		id := s.fillDraw(1, 1)
		harness.Exec(s, s.stack.VoucherDB, "UPDATE vouchers SET entrants = ?, last_ticket = entrants WHERE id = ?", entrants, id)
		_, err := s.orders.HoldDraw(b.Context(), &orderv1.HoldDrawRequest{VoucherId: id, PublicValue: "over"})
		require.NoError(b, err)
		_, err = s.stack.Admin.Update(b.Context(), &voucherv1.Voucher{Id: id, Paused: true}, "paused")
		require.NoError(b, err)
		old = append(old, id)
	}
	live := s.fillDraw(entrants, winners)

	var asked atomic.Int64
	for _, user := range []string{"stranger", "entrant-1"} {
		defer repeat(b.Context(), oldDraws, func(ctx context.Context) {
			ctx, cancel := context.WithTimeout(ctx, callDeadline)
			defer cancel()
			_, _ = s.orders.GetWaitlistEntry(ctx, &orderv1.GetWaitlistEntryRequest{VoucherId: old[asked.Add(1)%oldDraws], UserId: user})
			time.Sleep(probeInterval)
		})()
	}
	testenv.Await(b, "each old draw has been asked about", func() bool { return asked.Load() > 2*oldDraws })
	took := s.holdDraw(live, winners)
	s.judge(took <= 5*time.Second, "beside readers of %d old draws, a draw of %d made its offers after %.1f s; target: within 5",
		oldDraws, entrants, took.Seconds())
	slowest := s.slowestOffer(live, winners, returns)
	s.judge(slowest <= 2*time.Second, "a returned unit was offered after %d ms at worst, beside %d calls; target: within 2000",
		slowest.Milliseconds(), asked.Load())
	s.judgeMemory(300, everyReplica...)
}

func BenchmarkOverloadByOneBuyersStreams(b *testing.B) {
	const tries, others = 13_000, 1000
	s := newShop(b)
	open := func(token string) error {
		url := fmt.Sprintf("http://%s/v1/vouchers/%d/watch?access_token=%s", s.stack.Info().GatewayAddr, s.sale, token)
		request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
		require.NoError(b, err)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			return errors.Join(errors.New(response.Status), response.Body.Close())
		}
		return nil // it stays open until the benchmark ends
	}
	greedy := s.stack.Token(b, "greedy")
	taken := harness.Crowd(tries, 64, func(int) error { return open(greedy) })[harness.OK]
	served := harness.Crowd(others, 64, func(i int) error { return open(s.stack.Token(b, fmt.Sprint("other-", i))) })[harness.OK]
	s.judge(taken == 16, "one buyer got %d of the %d streams that they asked for; target: 16", taken, tries)
	s.judge(served == others, "%d of %d other buyers then got theirs; target: all", served, others)
}

func BenchmarkOverloadByVisitorsLists(b *testing.B) {
	const visitors, rounds = 64, 5
	s, vouchers := newShop(b), scaled(100_000)
	audited := s.stack.FillSale(b, harness.PastSale{Orders: scaled(100_000)})
	harness.Crowd(vouchers, 256, func(int) error {
		s.stack.NewVoucher(b, voucherOf(1, time.Hour))
		return nil
	})
	auditTime := func() float64 {
		began := time.Now()
		s.stack.Audit(b, audited)
		return time.Since(began).Seconds()
	}
	public, sizes := s.stack.Admin.As(s.stack.Info().Keys.Public), atomic.Int32{}
	var ratios []float64
	var answers atomic.Int64
	for range rounds {
		alone := auditTime()
		stop := repeat(b.Context(), visitors, func(ctx context.Context) {
			paused := &voucherv1.ListVouchersRequest{State: voucherv1.VoucherState_VOUCHER_STATE_PAUSED, PageSize: 1 + sizes.Add(1)%1000}
			if _, err := public.ListVouchers(ctx, paused); err == nil {
				answers.Add(1)
			}
		})
		before := answers.Load()
		testenv.Await(b, "the visitors are answered", func() bool { return answers.Load() > before+visitors })
		ratios = append(ratios, auditTime()/alone)
		stop()
	}
	slices.Sort(ratios)
	s.judge(ratios[rounds/2] <= 3, "beside %d visitors who list among %d vouchers, an audit takes %.1f times as long; target: at most 3",
		visitors, vouchers, ratios[rounds/2])
}
