package upstream

import (
	"context"
	"errors"
	"sync"
	"time"
)

// cacheLife is as stale as the services' own view of a sale may be. It bounds the cache too:
// that can hold only what the services have sent in so long.
const cacheLife = 250 * time.Millisecond

// Cache lets visitors share an answer, or a failure. Its zero value is ready.
type Cache[Question comparable, Answer any] struct {
	mu      sync.Mutex
	entries map[Question]*entry[Answer]
}

type entry[Answer any] struct {
	loaded chan struct{}
	answer Answer
	err    error
}

var errAbandoned = errors.New("the call that was to fill the cache has panicked")

// Get returns a recent answer, which must not be changed. ctx must have a deadline.
func (c *Cache[Question, Answer]) Get(
	ctx context.Context, question Question, load func(context.Context) (Answer, error),
) (none Answer, _ error) {
	e, isNew := c.entry(question)
	if isNew {
		c.fill(ctx, question, e, load)
		return e.answer, e.err
	}
	select {
	case <-e.loaded:
		return e.answer, e.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func (c *Cache[Question, Answer]) entry(question Question) (e *entry[Answer], isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[question]; e != nil {
		return e, false
	}
	if c.entries == nil {
		c.entries = map[Question]*entry[Answer]{}
	}
	c.entries[question] = &entry[Answer]{loaded: make(chan struct{}), err: errAbandoned}
	return c.entries[question], true
}

// fill goes on if its own caller hangs up, since others may be waiting.
func (c *Cache[Question, Answer]) fill(
	ctx context.Context, question Question, e *entry[Answer], load func(context.Context) (Answer, error),
) {
	defer func() {
		close(e.loaded)
		time.AfterFunc(cacheLife, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.entries, question)
		})
	}()
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()
	e.answer, e.err = load(ctx)
}
