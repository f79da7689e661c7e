package batch_test

import (
	"context"
	"errors"
	"flag"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seckill/seckill/pkg/batch"
)

func init() { _ = flag.Set("rapid.seed", "1") }

var options = batch.Options{MaxBatch: 3, MaxQueue: 5, Timeout: time.Minute}

// call is a Do in progress. Its fields can be read after synctest.Wait.
type call struct {
	item, result int
	err          error
	done         bool
	cancel       context.CancelFunc
}

func start(do func(context.Context, int) (int, error), item int) *call {
	ctx, cancel := context.WithCancel(context.Background())
	c := &call{item: item, cancel: cancel}
	go func() {
		c.result, c.err = do(ctx, item)
		c.done = true
	}()
	synctest.Wait()
	return c
}

// doubler runs each batch only when told to.
type doubler struct {
	release chan struct{}
	batches [][]int
}

func newDoubler() *doubler { return &doubler{release: make(chan struct{})} }

func (d *doubler) run(_ context.Context, items []int) ([]int, error) {
	d.batches = append(d.batches, slices.Clone(items))
	<-d.release
	results := make([]int, len(items))
	for i, item := range items {
		results[i] = 2 * item
	}
	return results, nil
}

func (d *doubler) finishOne() {
	select {
	case d.release <- struct{}{}:
	default:
	}
	synctest.Wait()
}

func (d *doubler) finishAll() {
	close(d.release)
	synctest.Wait()
}

func TestAnyScheduleGivesEachCallerItsOwnResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.IntRange(-2, 9), 1, 80).Draw(t, "steps")
		rapid.SyncTest(t, func(t *rapid.T) {
			d := newDoubler()
			batcher := batch.New(options, d.run)
			var calls []*call
			var mustNotRun []int
			for i, step := range steps {
				switch {
				case step < 0:
					d.finishOne()
				case step < 2 && len(calls) > 0:
					c := calls[i%len(calls)]
					if !slices.Contains(slices.Concat(d.batches...), c.item) {
						mustNotRun = append(mustNotRun, c.item)
					}
					c.cancel()
					synctest.Wait()
				default:
					calls = append(calls, start(batcher.Do, len(calls)))
				}
			}
			d.finishAll()

			ran := slices.Concat(d.batches...)
			require.IsIncreasing(t, append([]int{-1}, ran...), "each item runs once, in order of arrival")
			for _, items := range d.batches {
				require.LessOrEqual(t, len(items), options.MaxBatch)
			}
			for _, c := range calls {
				require.True(t, c.done)
				if c.err == nil {
					require.Equal(t, 2*c.item, c.result)
				}
				if errors.Is(c.err, batch.ErrFull) || slices.Contains(mustNotRun, c.item) {
					require.NotContains(t, ran, c.item)
				} else {
					require.Contains(t, ran, c.item)
				}
			}
		})
	})
}

func TestALoneCallerStartsAtOnceAndLaterOnesShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoubler()
		batcher := batch.New(options, d.run)
		start(batcher.Do, 0)
		assert.Equal(t, [][]int{{0}}, d.batches)
		for item := 1; item <= options.MaxQueue; item++ {
			start(batcher.Do, item)
		}
		assert.ErrorIs(t, start(batcher.Do, 6).err, batch.ErrFull)
		d.finishAll()
		assert.Equal(t, [][]int{{0}, {1, 2, 3}, {4, 5}}, d.batches)
	})
}

func TestABlockedKeyDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blocked := newDoubler()
		keyed := batch.NewKeyed(options, func(ctx context.Context, odd bool, items []int) ([]int, error) {
			if odd {
				return blocked.run(ctx, items)
			}
			return items, nil
		})
		do := func(ctx context.Context, item int) (int, error) { return keyed.Do(ctx, item%2 == 1, item) }
		odd, even := start(do, 1), start(do, 2)
		assert.False(t, odd.done)
		assert.Equal(t, 2, even.result)
		blocked.finishAll()
	})
}

func TestABatchEndsWithItsLastCallerAndNotBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running context.Context
		batcher := batch.New(options, func(ctx context.Context, _ []int) ([]int, error) {
			running = ctx
			<-ctx.Done()
			return nil, ctx.Err()
		})
		first, second, third := start(batcher.Do, 1), start(batcher.Do, 2), start(batcher.Do, 3)
		time.Sleep(options.Timeout) // on the test's own clock
		synctest.Wait()
		assert.ErrorIs(t, first.err, context.DeadlineExceeded)

		second.cancel()
		synctest.Wait()
		assert.NoError(t, running.Err())
		third.cancel()
		synctest.Wait()
		assert.ErrorIs(t, running.Err(), context.Canceled)
	})
}

func TestAFaultyFuncFailsOnlyItsBatch(t *testing.T) {
	batcher := batch.New(options, func(_ context.Context, items []int) ([]int, error) {
		if items[0] == 1 {
			return nil, nil
		}
		return []int{10 / items[0]}, nil
	})
	_, err := batcher.Do(t.Context(), 0)
	assert.ErrorContains(t, err, "divide by zero")
	_, err = batcher.Do(t.Context(), 1)
	assert.ErrorContains(t, err, "0 results for 1 items")
	result, err := batcher.Do(t.Context(), 5)
	require.NoError(t, err)
	assert.Equal(t, 2, result)
}
