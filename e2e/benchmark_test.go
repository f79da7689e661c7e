package e2e

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// These report how long the services take to react. Run them on a quiet machine:
//
//	go test ./e2e -run '^$' -bench Expire100000 -benchtime 1x
//	go test ./e2e -run '^$' -bench 'OnSaleAgain|SellsAgain' -benchtime 20x

func BenchmarkExpire100000Orders(b *testing.B) {
	s := harness.Shared(b)
	var sales int64
	var total time.Duration
	reportDelays(b, func() time.Duration {
		took, sold := expireTogether(b, s, 100_000)
		sales, total = sales+sold, total+took
		return took
	})
	b.ReportMetric(float64(sales)/total.Seconds(), "sales/s")
}

// From an order's deadline until somebody else has bought its unit.
func BenchmarkExpiredUnitIsOnSaleAgain(b *testing.B) {
	s := harness.Shared(b)
	reportDelays(b, func() time.Duration {
		id := s.NewVoucher(b, &voucherv1.Voucher{TotalStock: 1, PaymentWindow: durationpb.New(time.Second)})
		deadline := s.Buy(b, id).GetPayDeadline().AsTime()
		testenv.Await(b, "the unit sells again", func() bool {
			return failure(s.Backend.Place(b.Context(), id, harness.Unique("user"), "click")) == nil
		})
		return time.Since(deadline)
	})
}

// From the operator's call until every replica has sold a unit.
func BenchmarkEveryReplicaSellsAgain(b *testing.B) {
	s := harness.Shared(b)
	for _, change := range reopenings {
		b.Run(change.name, func(b *testing.B) {
			reportDelays(b, func() time.Duration { return change.reopen(b, s) })
		})
	}
}

func reportDelays(b *testing.B, measure func() time.Duration) {
	var delays []time.Duration
	for b.Loop() {
		delays = append(delays, measure())
	}
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op") // mostly the setting up
	b.ReportMetric(delays[len(delays)/2].Seconds(), "median-s")
	b.ReportMetric(delays[len(delays)-1].Seconds(), "worst-s")
}
