package chaos

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// readers is a crowd that repeats one kind of read beside a sale.
type readers struct {
	name     string
	callers  int
	deadline time.Duration
	read     func(ctx context.Context, n int64) error

	calls         atomic.Int64
	answered      atomic.Int64
	mu            sync.Mutex
	failures      map[reason.Reason]int
	alone, beside float64 // the sale's rates, summed over the rounds
}

func (r *readers) call(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, r.deadline)
	defer cancel()
	err := r.read(limited, r.calls.Add(1))
	switch {
	case err == nil:
		r.answered.Add(1)
	case ctx.Err() == nil:
		r.mu.Lock()
		r.failures[client.Reason(err)]++
		r.mu.Unlock()
		backOff(ctx, err)
	}
}

// rateBeside measures the sale for length, and on until a reader has been answered:
// to starve the readers would be too easy a way to keep the rate.
func (s *shop) rateBeside(crowd *readers, length time.Duration) float64 {
	defer repeat(s.Context(), crowd.callers, crowd.call)()
	before := crowd.answered.Load()
	time.Sleep(length / 4)
	return s.rateDuring(func() {
		time.Sleep(length)
		for giveUp := time.Now().Add(testenv.Patience); crowd.answered.Load() == before && time.Now().Before(giveUp); {
			time.Sleep(probeInterval)
		}
	})
}

func BenchmarkOverloadByReaders(b *testing.B) {
	const buyers, pastSales, rounds = 256, 8, 2
	s := newShop(b)
	stored, rare := scaled(1_000_000), scaled(300)
	var past []int64
	for range pastSales {
		sale := s.stack.FillSale(b, harness.PastSale{Orders: stored / pastSales, Unpaid: rare, Cancelled: rare, Refunding: rare})
		assert.EqualValues(b, stored/pastSales, s.stack.AwaitCleanAudit(b, sale).GetLedgerEntries())
		past = append(past, sale)
	}
	fmt.Printf("\n%d orders stored in %d past sales, each with a clean audit; %d callers buy\n", stored, pastSales, buyers)

	office := orderv1.NewOrderServiceClient(s.dial(s.stack.Info().OrderAddrs))
	crowds := []*readers{
		{
			name: "auditors", callers: 64, deadline: 10 * time.Minute, failures: map[reason.Reason]int{},
			read: func(ctx context.Context, n int64) error {
				response, err := office.AuditVoucher(ctx, &orderv1.AuditVoucherRequest{VoucherId: past[n%pastSales]})
				assert.Empty(b, response.GetAudit().GetDiscrepancies())
				return err
			},
		},
		{
			name: "listers", callers: 48, deadline: 500 * time.Millisecond, failures: map[reason.Reason]int{},
			read: func(ctx context.Context, n int64) error {
				_, err := office.ListOrders(ctx, rareOrders(n, past))
				return err
			},
		},
	}

	defer repeat(b.Context(), buyers, s.buy)()
	testenv.Await(b, "the sale has begun", func() bool { return s.newestOrder.Load() != 0 })
	till := orderv1.NewOrderServiceClient(s.dial(s.stack.Info().OrderAddrs))
	defer s.probe("GetOrder", func(ctx context.Context) error {
		_, err := till.GetOrder(ctx, &orderv1.GetOrderRequest{OrderId: s.newestOrder.Load()})
		return err
	})()
	defer s.probe("PayOrder", func(ctx context.Context) error {
		id := s.newestOrder.Load()
		_, err := till.PayOrder(ctx, &orderv1.PayOrderRequest{
			OrderId: id, PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: fmt.Sprint(id),
		})
		return err
	})()

	// The machine's speed drifts, so each crowd is compared with the quiet just before and just after it.
	phase := *phaseFlag / rounds
	before := s.steadyRate(phase)
	for range rounds {
		for _, crowd := range crowds {
			beside := s.rateBeside(crowd, phase)
			testenv.Await(b, "MySQL has finished the abandoned reads", func() bool { return runningStatements(b, s.stack, 1) == 0 })
			after := s.steadyRate(phase)
			fmt.Printf("orders/s: %.0f alone, %.0f beside %s, %.0f alone\n", before, beside, crowd.name, after)
			crowd.alone, crowd.beside, before = crowd.alone+(before+after)/2, crowd.beside+beside, after
		}
	}
	fmt.Printf("%d purchases were shed and %d failed\n", s.shed.Load(), s.failed.Load())
	for _, crowd := range crowds {
		share := crowd.beside / crowd.alone
		s.judge(share >= 0.5, "the sale's rate beside %d %s, with %d orders stored: %.0f%% (%.0f of %.0f orders/s); target: at least 50%%",
			crowd.callers, crowd.name, stored, 100*share, crowd.beside/rounds, crowd.alone/rounds)
		s.judge(crowd.answered.Load() > 0, "answers to the %s: %d, and failures: %v; target: some answers", crowd.name,
			crowd.answered.Load(), crowd.failures)
	}
}
