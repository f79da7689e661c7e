package lock

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// queues lines up one process's callers by name, in order of arrival. Only the
// caller at the front holds the lock or asks Redis for it.
type queues struct {
	mu     sync.Mutex
	byName map[string]*queue // a queue exists while someone is at its front
}

// queue is one name's line. Its methods are for the caller at the front.
type queue struct {
	queues  *queues
	name    string
	taken   bool      // the front has the lock, or has heard that another process does
	waiters list.List // of *waiter
}

type waiter struct {
	verdict chan error // nil: you are at the front
	overdue bool       // its wait is over, but whether the lock is taken is not known yet
}

func newQueues() *queues {
	return &queues{byName: map[string]*queue{}}
}

// enter returns once the caller is at the front of the name's queue.
func (qs *queues) enter(ctx context.Context, name string, deadline time.Time) (*queue, error) {
	qs.mu.Lock()
	q, busy := qs.byName[name]
	if !busy {
		q = &queue{queues: qs, name: name}
		qs.byName[name] = q
		qs.mu.Unlock()
		return q, nil
	}
	w := &waiter{verdict: make(chan error, 1)}
	place := q.waiters.PushBack(w)
	qs.mu.Unlock()

	timeout := time.NewTimer(time.Until(deadline))
	defer timeout.Stop()
	for gone := ctx.Done(); ; {
		select {
		case err := <-w.verdict:
			return q, err
		case <-gone:
			gone = nil
			qs.mu.Lock()
			q.dismiss(place, context.Cause(ctx))
			qs.mu.Unlock()
		case <-timeout.C:
			qs.mu.Lock()
			w.overdue = true
			if q.taken {
				q.dismiss(place, ErrTaken)
			}
			qs.mu.Unlock()
		}
	}
}

// confirmTaken lets waiters give up with ErrTaken. Until then an outage could be the reason for their wait.
func (q *queue) confirmTaken() {
	q.queues.mu.Lock()
	defer q.queues.mu.Unlock()
	if q.taken {
		return
	}
	q.taken = true
	for place := q.waiters.Front(); place != nil; {
		next := place.Next()
		if waiterAt(place).overdue {
			q.dismiss(place, ErrTaken)
		}
		place = next
	}
}

// leave hands the front to the longest waiter.
func (q *queue) leave() {
	q.queues.mu.Lock()
	defer q.queues.mu.Unlock()
	if q.waiters.Len() == 0 {
		delete(q.queues.byName, q.name)
		return
	}
	q.taken = false
	q.dismiss(q.waiters.Front(), nil)
}

// fail leaves, and gives err to all waiters, so that they do not each sit out an outage in turn.
func (q *queue) fail(err error) {
	q.queues.mu.Lock()
	defer q.queues.mu.Unlock()
	for q.waiters.Len() > 0 {
		q.dismiss(q.waiters.Front(), err)
	}
	delete(q.queues.byName, q.name)
}

// dismiss ends a wait with the verdict, unless it has already ended. The caller holds queues.mu.
func (q *queue) dismiss(place *list.Element, verdict error) {
	before := q.waiters.Len()
	q.waiters.Remove(place)
	if q.waiters.Len() < before {
		waiterAt(place).verdict <- verdict
	}
}

func waiterAt(place *list.Element) *waiter {
	w, _ := place.Value.(*waiter)
	return w
}
