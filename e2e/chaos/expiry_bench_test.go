package chaos

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
)

func BenchmarkOverloadByExpiry(b *testing.B) {
	const bystanders, spacing = 4, 500 * time.Millisecond
	s, orders := newShop(b), scaled(100_000)

	// The deadline is written with the orders, so a first sale shows how long writing takes.
	began := time.Now()
	s.stack.FillSale(b, harness.PastSale{Orders: orders})
	deadline := time.Now().Add(2*time.Since(began) + 3*time.Second)
	crowded := s.stack.FillSale(b, harness.PastSale{Orders: orders, Unpaid: orders, PayDeadline: deadline})
	require.Greater(b, time.Until(deadline), time.Second, "the orders were written too late")

	// Each bystander is a voucher whose only unit is in an order that expires just after the others.
	due := map[int64]time.Time{}
	for i := range bystanders {
		voucher := s.stack.NewVoucher(b, voucherOf(1, time.Until(deadline)+time.Duration(i)*spacing))
		due[voucher] = s.stack.Buy(b, voucher).GetPayDeadline().AsTime()
	}
	time.Sleep(time.Until(deadline))
	fmt.Println()
	var slowest time.Duration
	testenv.Await(b, "the other vouchers' units are back", func() bool {
		for voucher, expiry := range due {
			if s.stack.Voucher(b, voucher).GetRemainingStock() == 1 {
				late := time.Since(expiry)
				slowest = max(slowest, late)
				delete(due, voucher)
				fmt.Printf("another voucher's unit was back after %d ms, with %d of the %d still to come\n",
					late.Milliseconds(), int64(orders)-s.stack.Voucher(b, crowded).GetRemainingStock(), orders)
			}
		}
		return len(due) == 0
	})
	testenv.Await(b, "all units are back", func() bool { return s.stack.Voucher(b, crowded).GetRemainingStock() == int64(orders) })
	fmt.Printf("all %d were back within %.1f s\n", orders, time.Since(deadline).Seconds())
	s.stack.AwaitCleanAudit(b, crowded)
	s.judge(slowest <= time.Second,
		"another voucher's unit on sale again while %d orders expire: %d ms at worst; target: within 1000", orders, slowest.Milliseconds())
}
