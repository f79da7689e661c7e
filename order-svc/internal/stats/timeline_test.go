package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/order-svc/internal/order"
)

func TestATimelineKeepsEveryOrderInItsIntervalAndStaysShort(t *testing.T) {
	const opening = 1_900_000_007
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		length := int64(1) << random.IntN(30)
		var timeline Timeline
		var seconds []int64
		for range 200 {
			seconds = append(seconds, opening+random.Int64N(length))
			timeline.Add(seconds[len(seconds)-1], 1)
		}
		require.LessOrEqual(t, len(timeline.Orders), maxIntervals, "seed %d", seed)
		want := make([]int64, len(timeline.Orders))
		for _, second := range seconds {
			want[(second-timeline.Begin)/timeline.Step]++
		}
		require.Equal(t, want, timeline.Orders, "seed %d", seed)
		require.True(t, timeline.Step == 1 || timeline.Step*maxIntervals < 6*length,
			"seed %d: the step %d is needlessly long", seed, timeline.Step)
	}
}

func TestMoneyStopsAtTheLargestNumber(t *testing.T) {
	sale := Sale{Line: Line{Price: math.MaxInt64 / 2, Statuses: map[order.Status]Tally{order.Paid: {Orders: 1, Units: 3}}}}
	_, money := sale.Total(order.Paid)
	assert.EqualValues(t, math.MaxInt64, money.Value)
}
