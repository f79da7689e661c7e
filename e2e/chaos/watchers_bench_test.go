package chaos

import (
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/seckill/seckill/e2e/internal/harness"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var connectionsFlag = flag.Int("connections", 80, "how many connections the overload benchmark's watchers share")

func BenchmarkOverloadByStalledWatchers(b *testing.B) {
	// At four messages a second, these rules fill a stream's buffers in 20 s.
	const rules, longest = 500, 90 * time.Second
	s, watchers := newShop(b), scaled(8000)
	sale := s.stack.NewVoucher(b, &voucherv1.Voucher{TotalStock: 1_000_000, Rules: strings.Repeat("券", rules)})
	var connections, buyers []harness.Client
	for range *connectionsFlag {
		connections = append(connections, dialVouchers(b, s.stack))
	}
	for i := range watchers {
		buyers = append(buyers, connections[i%len(connections)].As(s.stack.Token(b, harness.Unique("watcher"))))
	}
	admitted := harness.Crowd(watchers, 64, func(i int) error {
		_, err := watch(b.Context(), buyers[i], sale)
		return err
	})[harness.OK]

	defer sellSlowly(b, s.stack, sale)()
	began := time.Now()
	for openWatches(b, s.stack) > 0 && time.Since(began) < longest {
		time.Sleep(time.Second)
	}
	open := openWatches(b, s.stack)
	s.judge(admitted == watchers, "watchers admitted on %d connections: %d; target: %d", len(connections), admitted, watchers)
	s.judge(open == 0, "streams open %.0f s after they stopped reading: %d; target: none", time.Since(began).Seconds(), open)
	s.judgeMemory(300, "voucher-svc-1")
}
