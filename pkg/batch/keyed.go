package batch

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

// KeyedFunc is a [Func] for items that share a key.
type KeyedFunc[Key comparable, In, Out any] func(ctx context.Context, key Key, items []In) ([]Out, error)

// Keyed is a [Batcher] for each key: a slow key delays only its own callers.
type Keyed[Key comparable, In, Out any] struct {
	options Options
	run     KeyedFunc[Key, In, Out]

	mu    sync.Mutex
	lanes map[Key]*lane[In, Out] // a lane exists while a goroutine drains it
}

// lane holds one key's batches that have not started.
type lane[In, Out any] struct {
	batches []*batch[In, Out]
	queued  int
}

type batch[In, Out any] struct {
	callers []context.Context
	items   []In
	waiting int // callers still in Do
	ctx     context.Context
	abandon context.CancelFunc

	done    chan struct{} // closed once the fields below are set
	places  []int         // where each caller's result is, or dropped
	results []Out
	err     error
}

const dropped = -1

// NewKeyed returns a Keyed that hands its batches to run.
func NewKeyed[Key comparable, In, Out any](options Options, run KeyedFunc[Key, In, Out]) *Keyed[Key, In, Out] {
	if options.Observer == nil {
		options.Observer = unobserved{}
	}
	return &Keyed[Key, In, Out]{options: options, run: run, lanes: map[Key]*lane[In, Out]{}}
}

// Do is [Batcher.Do] for one key.
func (k *Keyed[Key, In, Out]) Do(ctx context.Context, key Key, item In) (Out, error) {
	var none Out
	b, index, err := k.join(ctx, key, item)
	if err != nil {
		return none, err
	}
	select {
	case <-ctx.Done():
		k.leave(b)
		return none, ctx.Err()
	case <-b.done:
	}
	switch {
	case b.places[index] == dropped:
		return none, ctx.Err()
	case b.err != nil:
		return none, b.err
	default:
		return b.results[b.places[index]], nil
	}
}

func (k *Keyed[Key, In, Out]) join(ctx context.Context, key Key, item In) (*batch[In, Out], int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	l, draining := k.lanes[key]
	if !draining {
		l = &lane[In, Out]{}
		k.lanes[key] = l
		go k.drain(key, l)
	}
	if l.queued >= k.options.MaxQueue {
		return nil, 0, ErrFull
	}
	if n := len(l.batches); n == 0 || len(l.batches[n-1].items) == k.options.MaxBatch {
		l.batches = append(l.batches, &batch[In, Out]{done: make(chan struct{})})
	}
	b := l.batches[len(l.batches)-1]
	b.callers = append(b.callers, ctx)
	b.items = append(b.items, item)
	b.waiting++
	l.queued++
	k.options.Observer.Queued(1)
	return b, len(b.items) - 1, nil
}

// leave stops a running batch that nobody waits for any more.
func (k *Keyed[Key, In, Out]) leave(b *batch[In, Out]) {
	k.mu.Lock()
	defer k.mu.Unlock()
	b.waiting--
	if b.waiting == 0 && b.abandon != nil {
		b.abandon()
	}
}

func (k *Keyed[Key, In, Out]) drain(key Key, l *lane[In, Out]) {
	growStack()
	runtime.Gosched() // callers that are about to join share the first batch
	for b := k.next(key, l); b != nil; b = k.next(key, l) {
		b.dropDeparted()
		if len(b.items) > 0 {
			ctx, finished := k.options.Observer.Started(b.ctx, b.callers)
			b.results, b.err = k.runSafely(ctx, key, b.items)
			finished(b.err)
		}
		b.abandon()
		close(b.done)
	}
}

// growStack makes room for a database driver's calls while that is cheap. Later, each doubling would copy them all.
//
//go:noinline
func growStack() {
	var frame [24 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}

// next closes the oldest batch to newcomers and returns it, or retires an empty lane.
func (k *Keyed[Key, In, Out]) next(key Key, l *lane[In, Out]) *batch[In, Out] {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(l.batches) == 0 {
		delete(k.lanes, key)
		return nil
	}
	b := l.batches[0]
	l.batches[0], l.batches = nil, l.batches[1:]
	l.queued -= len(b.items)
	k.options.Observer.Queued(-len(b.items))
	b.ctx, b.abandon = context.WithTimeout(context.Background(), k.options.Timeout)
	return b
}

// runSafely turns a panic into an error, since no caller's recovery covers this goroutine.
func (k *Keyed[Key, In, Out]) runSafely(ctx context.Context, key Key, items []In) (results []Out, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("batch: panic: %v\n%s", cause, debug.Stack())
		}
	}()
	results, err = k.run(ctx, key, items)
	if err == nil && len(results) != len(items) {
		err = fmt.Errorf("batch: %d results for %d items", len(results), len(items))
	}
	return results, err
}

func (b *batch[In, Out]) dropDeparted() {
	b.places = make([]int, len(b.items))
	kept := 0
	for i, caller := range b.callers {
		if caller.Err() != nil {
			b.places[i] = dropped
			continue
		}
		b.callers[kept], b.items[kept], b.places[i] = caller, b.items[i], kept
		kept++
	}
	b.callers, b.items = b.callers[:kept], b.items[:kept]
}
