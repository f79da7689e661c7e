package load_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/pkg/reason"
)

// The tests of Run use synctest's clock, so their durations are exact on any machine.

func TestClosedLoopMakesEachCallOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := status.Error(codes.Unavailable, "down")
		made := make([]int, 100)
		var finished atomic.Int64

		result := load.Run(t.Context(), load.Config{Callers: 10, Calls: len(made), Finished: &finished}, func(_ context.Context,
			i int) error {
			made[i]++
			time.Sleep(time.Second)
			if i%4 == 0 {
				return down
			}
			return nil
		})

		assert.Equal(t, slices.Repeat([]int{1}, 100), made)
		assert.Equal(t, map[reason.Reason]int{load.OK: 75, reason.Unavailable: 25}, result.Outcomes)
		assert.Equal(t, map[reason.Reason]error{reason.Unavailable: down}, result.Examples)
		assert.EqualValues(t, 100, finished.Load())
		assert.Equal(t, 10.0, result.PerSecond(result.Calls))
		assert.InEpsilon(t, 1, result.Latency.Percentile(99).Seconds(), 0.001)
	})
}

func TestOpenLoopChargesAStallToTheCallsBehindIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := load.Run(t.Context(), load.Config{Callers: 1, Rate: 10, Duration: 10 * time.Second}, func(_ context.Context,
			i int) error {
			if i == 0 {
				time.Sleep(5 * time.Second)
			}
			return nil
		})

		assert.Equal(t, 100, result.Calls)
		assert.InDelta(t, 9.9, result.Elapsed.Seconds(), 0.001)
		assert.InEpsilon(t, 2.5, result.Latency.Percentile(75).Seconds(), 0.01)
	})
}

func TestRunEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()

		result := load.Run(ctx, load.Config{Callers: 100, Rate: 1}, func(context.Context, int) error { return nil })

		assert.Equal(t, 3, result.Calls)
		assert.Equal(t, 2500*time.Millisecond, result.Elapsed)
	})
}
