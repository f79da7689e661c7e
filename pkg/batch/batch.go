// Package batch lets concurrent callers share one round trip.
//
// A batch is whatever queued while the previous one ran. There is no timer, so
// a lone caller waits for nobody, and batches grow only as fast as the load.
// An idle batcher has no goroutine and needs no closing.
package batch

import (
	"context"
	"errors"
	"time"
)

// ErrFull means that the item was not queued, and so will never run.
var ErrFull = errors.New("batch: the queue is full")

// Func handles one batch and returns a result for each item, in order. Its
// error goes to every caller, so one item's failure belongs in that item's result.
//
// The context carries no caller's values. It ends at Options.Timeout, or when
// the last caller has stopped waiting.
type Func[In, Out any] func(ctx context.Context, items []In) ([]Out, error)

// Options bound a batcher. All but Observer are required.
type Options struct {
	MaxBatch int           // items in one batch
	MaxQueue int           // items waiting behind the running batch, per key
	Timeout  time.Duration // for one batch
	Observer Observer
}

// Observer watches a batcher, for metrics and traces.
type Observer interface {
	// Queued reports a change in the number of waiting items.
	Queued(delta int)
	// Started returns the context in which a batch runs, and a function to call with its outcome.
	Started(ctx context.Context, callers []context.Context) (context.Context, func(error))
}

// Batcher runs one batch at a time, in order of arrival.
type Batcher[In, Out any] struct {
	keyed *Keyed[struct{}, In, Out]
}

// New returns a Batcher that hands its batches to run.
func New[In, Out any](options Options, run Func[In, Out]) *Batcher[In, Out] {
	return &Batcher[In, Out]{NewKeyed(options, func(ctx context.Context, _ struct{}, items []In) ([]Out, error) {
		return run(ctx, items)
	})}
}

// Do queues item and waits for its result. If ctx ends before the batch starts,
// the item is dropped; if it ends later, the item may still take effect.
func (b *Batcher[In, Out]) Do(ctx context.Context, item In) (Out, error) {
	return b.keyed.Do(ctx, struct{}{}, item)
}

type unobserved struct{}

func (unobserved) Queued(int) {}

func (unobserved) Started(ctx context.Context, _ []context.Context) (context.Context, func(error)) {
	return ctx, func(error) {}
}
