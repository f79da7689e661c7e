// Package together has two more ways for concurrent callers to share a round trip, on top of package batch.
package together

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/pkg/batch"
)

// Slices returns a function like run whose concurrent callers' items are handled together, a full batch at a time.
// A caller who finds no other runs it at once: handing over to the batcher would only add to their wait.
func Slices[In, Out any](stage string, timeout time.Duration, run batch.Func[In, Out]) batch.Func[In, Out] {
	options, size := telemetry.StageOfSlices(stage, timeout)
	runAll := func(ctx context.Context, all []In) (results []Out, err error) {
		for items := range slices.Chunk(all, protocol.MaxBatch) {
			size.Observe(float64(len(items)))
			part, err := run(ctx, items)
			if err != nil {
				return nil, err
			}
			results = append(results, part...)
		}
		return results, nil
	}
	batcher := batch.New(options, func(ctx context.Context, calls [][]In) ([][]Out, error) {
		results, err := runAll(ctx, slices.Concat(calls...))
		if err != nil {
			return nil, err
		}
		return Split(results, calls), nil
	})
	var callers atomic.Int64
	return func(ctx context.Context, items []In) ([]Out, error) {
		defer callers.Add(-1)
		if callers.Add(1) > 1 {
			return batcher.Do(ctx, items)
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		ctx, finished := options.Observer.Started(ctx, []context.Context{ctx})
		results, err := runAll(ctx, items)
		finished(err)
		return results, err
	}
}

// Split gives each call its part of the results of all the calls' items.
func Split[In, Out any](results []Out, calls [][]In) [][]Out {
	parts := make([][]Out, len(calls))
	for i, call := range calls {
		parts[i], results = results[:len(call):len(call)], results[len(call):]
	}
	return parts
}

// Read answers a question. Its answer may be shared, and must not be changed.
type Read[Question comparable, Answer any] func(context.Context, Question) (Answer, error)

// readTimeout is beyond any caller's patience. A read ends sooner, when the last of its callers has left.
const readTimeout = time.Hour

// Identical returns a function like read whose callers share the answer to one question.
// They share only a read that begins after they asked, so no answer is stale.
func Identical[Question comparable, Answer any](stage string, read Read[Question, Answer]) Read[Question, Answer] {
	reads := batch.NewKeyed(telemetry.Stage(stage, readTimeout), func(ctx context.Context, question Question,
		callers []struct{}) ([]Answer, error) {
		answer, err := read(ctx, question)
		return slices.Repeat([]Answer{answer}, len(callers)), err
	})
	return func(ctx context.Context, question Question) (Answer, error) {
		return reads.Do(ctx, question, struct{}{})
	}
}
