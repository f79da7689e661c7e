package job

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/xtime"
	"github.com/seckill/seckill/pkg/lock"
)

const (
	usualInterval = 200 * time.Millisecond
	usualTimeout  = 4 * time.Second
	lease         = 2 * time.Second
	// shortestTerm is how long a replica keeps the lease although a job fails, so that the other jobs get on.
	shortestTerm = time.Second
	unlockedTerm = 5 * time.Second
)

// Run works until ctx ends. Each group is led by one replica at a time, or by all while Redis is unreachable.
func Run(ctx context.Context, locker lock.Locker, groups ...Group) {
	var running sync.WaitGroup
	for _, g := range groups {
		l := &leader{Group: g, workers: map[Name]*worker{}}
		for name, job := range g.Jobs {
			l.workers[name] = newWorker(name, job, l)
		}
		for _, w := range l.workers {
			running.Go(func() { w.run(ctx) })
		}
		running.Go(func() { l.contend(ctx, locker) })
	}
	running.Wait()
}

// leader looks for a group's work while this replica has the lease. Tasks that have begun outlast it.
type leader struct {
	Group
	workers map[Name]*worker

	leading, failed atomic.Bool
}

func (l *leader) contend(ctx context.Context, locker lock.Locker) {
	options := lock.Options{Wait: time.Minute, Lease: lease, Watchdog: true}
	for ctx.Err() == nil {
		held, err := locker.Lock(ctx, "seckill:lock:job:"+l.Lease, options)
		switch {
		case err == nil:
			l.lead(held.Context())
			_ = held.Unlock() // the lease ends by itself if this fails
		case errors.Is(err, lock.ErrUnavailable):
			term, cancel := context.WithTimeout(ctx, unlockedTerm)
			l.lead(term)
			cancel()
		}
		xtime.Sleep(ctx, usualInterval)
	}
}

// lead ends after a failure, so that a replica with a working link can take over.
func (l *leader) lead(ctx context.Context) {
	l.failed.Store(false)
	l.leading.Store(true)
	defer l.leading.Store(false)
	for began := time.Now(); ctx.Err() == nil; {
		err := l.look(ctx)
		if err != nil || l.failed.Load() && time.Since(began) >= shortestTerm {
			return
		}
		xtime.Sleep(ctx, cmp.Or(l.Interval, usualInterval))
	}
}

func (l *leader) look(ctx context.Context) (err error) {
	var due map[Name]bool
	if l.Look != nil {
		bounded, cancel := context.WithTimeout(ctx, usualTimeout)
		defer cancel()
		due, err = l.Look(bounded)
	}
	for _, w := range l.workers {
		if err != nil {
			w.noteFailure(ctx, err)
			continue
		}
		offer(w.looks, l.Look == nil || due[w.name])
	}
	return err
}

// offer drops a signal if the last one is yet to be taken.
func offer[Signal any](to chan<- Signal, signal Signal) {
	select {
	case to <- signal:
	default:
	}
}
