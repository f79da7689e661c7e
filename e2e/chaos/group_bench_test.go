package chaos

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/chaos/internal/group"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/internal/testenv"
)

// A shop moves from one server to a group, and the two then take turns at the benchmark's `wins`.
func BenchmarkGroupBesideOneServer(b *testing.B) {
	const rounds, length = 5, 3 * time.Second
	wins := func(s *shop) float64 {
		defer s.stack.AwaitCleanAudit(b, s.sale)
		defer repeat(b.Context(), peakCallers, s.buy)()
		return s.steadyRate(length)
	}
	group.LayNetwork(b)
	dir := b.TempDir()
	server := startMySQL(b, dir)
	orders, vouchers := rig.NewDatabase(b, server, testenv.Orders), rig.NewDatabase(b, server, testenv.Vouchers)
	alone := newShopOn(b, orders.DSN(server.Addr()), vouchers.DSN(server.Addr()))
	wins(alone)
	soldBefore := alone.sold.Load()

	server.Stop()
	g := group.Start(b, filepath.Join(dir, "data"))
	require.NoError(b, server.Restart(b.Context()))
	grouped := newShopOn(b, orders.DSN(g.Addr()), vouchers.DSN(g.Addr()))
	assert.EqualValues(b, soldBefore, grouped.stack.AwaitCleanAudit(b, alone.sale).GetLiveOrders(), "the orders from before the move")

	rates := map[*shop][]float64{}
	var ratios []float64
	turns := []*shop{alone, grouped}
	for round := range rounds {
		for _, s := range turns {
			rates[s] = append(rates[s], wins(s))
		}
		slices.Reverse(turns)
		ratios = append(ratios, rates[grouped][round]/rates[alone][round])
	}
	median := func(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[rounds/2] }
	failed := alone.failed.Load() + grouped.failed.Load()
	judge(b, failed == 0, "wins: %.0f orders/s on the group and %.0f on one server, %.2f times (%.2f to %.2f); %d calls failed",
		median(rates[grouped]), median(rates[alone]), median(ratios), slices.Min(ratios), slices.Max(ratios), failed)
}
