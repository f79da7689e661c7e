// Package job repeats background work on one replica at a time.
package job

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/pkg/lock"
)

const (
	usualInterval = 200 * time.Millisecond
	passTimeout   = 4 * time.Second
	lease         = 2 * time.Second
	unlockedTerm  = 5 * time.Second
)

var (
	lastSuccess = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "seckill_reconciler_last_success_timestamp_seconds",
		Help: "When this replica last finished a pass. The lag is the time since the latest of all replicas.",
	}, []string{"task"})
	failures = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seckill_reconciler_failures_total", Help: "Passes that failed.",
	}, []string{"task"})
)

// Pass does a bounded amount of work, and reports whether more is waiting.
// Two at once must be harmless: the lease only saves work.
type Pass func(context.Context) (more bool, err error)

type job struct {
	pass              Pass
	interval, timeout time.Duration
	lastSuccess       prometheus.Gauge
	failures          prometheus.Counter
	log               *slog.Logger
	logs              rate.Sometimes
}

// Run repeats pass until ctx ends, five times a second or for as long as more is waiting.
// The name labels its lease, its metrics and its log lines.
func Run(ctx context.Context, locker lock.Locker, name string, pass Pass) {
	RunEvery(ctx, locker, name, usualInterval, pass)
}

// RunEvery is Run with another interval between passes that leave nothing waiting.
func RunEvery(ctx context.Context, locker lock.Locker, name string, interval time.Duration, pass Pass) {
	(&job{pass: pass, interval: interval, timeout: passTimeout}).run(ctx, locker, name)
}

// RunSlow is Run for a pass that needs a longer timeout than the usual four seconds.
func RunSlow(ctx context.Context, locker lock.Locker, name string, timeout time.Duration, pass Pass) {
	(&job{pass: pass, interval: usualInterval, timeout: timeout}).run(ctx, locker, name)
}

func (j *job) run(ctx context.Context, locker lock.Locker, name string) {
	j.lastSuccess, j.failures = lastSuccess.WithLabelValues(name), failures.WithLabelValues(name)
	j.log, j.logs.Interval = slog.With("task", name), 5*time.Second
	for ctx.Err() == nil {
		held, err := locker.Lock(ctx, "seckill:lock:job:"+name, lock.Options{Wait: time.Minute, Lease: lease, Watchdog: true})
		switch {
		case err == nil:
			j.repeat(held.Context())
			_ = held.Unlock() // the lease ends by itself if this fails
		case errors.Is(err, lock.ErrUnavailable): // go on without the lease
			term, cancel := context.WithTimeout(ctx, unlockedTerm)
			j.repeat(term)
			cancel()
		}
		pause(ctx, usualInterval)
	}
}

// repeat returns at the first failure, so that a replica with a working link can take the lease.
func (j *job) repeat(ctx context.Context) {
	for ctx.Err() == nil {
		bounded, cancel := context.WithTimeout(ctx, j.timeout)
		more, err := j.pass(bounded)
		cancel()
		if err != nil {
			if ctx.Err() == nil {
				j.failures.Inc()
				j.logs.Do(func() { j.log.Error("background work is failing", "error", err) })
			}
			return
		}
		j.lastSuccess.SetToCurrentTime()
		if !more {
			pause(ctx, j.interval)
		}
	}
}

func pause(ctx context.Context, interval time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(interval):
	}
}
