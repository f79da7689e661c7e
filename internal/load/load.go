// Package load makes many calls at once and measures how they end.
package load

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/xtime"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
)

// OK is the outcome of a call that returned no error.
const OK reason.Reason = "OK"

// Call makes call number i, counted from 0. Each number is used once.
type Call func(ctx context.Context, i int) error

// Config shapes a run. It ends at the first of Calls, Duration and the end of its context.
type Config struct {
	Callers  int           // the most calls in flight
	Calls    int           // 0 sets no limit
	Duration time.Duration // how long calls go on being started; 0 sets no limit

	// Rate is calls a second. Each call then has its time on a fixed schedule,
	// and its latency counts from that time, so a stall cannot hide by holding
	// back the calls behind it. At 0 each caller calls again once answered.
	Rate float64

	// Finished, if set, is incremented after each call, for a progress display.
	Finished *atomic.Int64
}

// Result is what a run measured.
type Result struct {
	Calls    int
	Elapsed  time.Duration
	Outcomes map[reason.Reason]int   // calls by OK or client.Reason
	Examples map[reason.Reason]error // the first error of each outcome but OK
	Latency  Histogram
}

// PerSecond returns the rate at which count things happened over the run.
func (r *Result) PerSecond(count int) float64 { return float64(count) / r.Elapsed.Seconds() }

// Run makes the calls and returns once all that it started have ended.
func Run(ctx context.Context, cfg Config, call Call) *Result {
	r := &run{Config: cfg, start: time.Now()}
	r.result.Outcomes = map[reason.Reason]int{}
	r.result.Examples = map[reason.Reason]error{}

	var callers sync.WaitGroup
	for range cfg.Callers {
		callers.Go(func() {
			for {
				i, due, ok := r.awaitTurn(ctx)
				if !ok {
					return
				}
				err := call(ctx, i)
				r.record(err, time.Since(r.start)-due)
			}
		})
	}
	callers.Wait()
	r.result.Elapsed = time.Since(r.start)
	return &r.result
}

type run struct {
	Config
	start time.Time
	turns atomic.Int64

	mu     sync.Mutex
	result Result
}

// awaitTurn takes the next call and waits until it is due, which it returns as
// the time since the start. It reports false once the run is over.
func (r *run) awaitTurn(ctx context.Context) (i int, due time.Duration, ok bool) {
	i = int(r.turns.Add(1) - 1)
	now := time.Since(r.start)
	due = now
	if r.Rate > 0 {
		due = time.Duration(float64(i) / r.Rate * float64(time.Second))
	}
	if r.Calls > 0 && i >= r.Calls || r.Duration > 0 && due >= r.Duration {
		return 0, 0, false
	}
	if due > now {
		xtime.Sleep(ctx, due-now)
	}
	return i, due, ctx.Err() == nil
}

func (r *run) record(err error, latency time.Duration) {
	outcome := OK
	if err != nil {
		outcome = client.Reason(err)
	}
	if r.Finished != nil {
		r.Finished.Add(1)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Calls++
	r.result.Latency.Record(latency)
	r.result.Outcomes[outcome]++
	if err != nil && r.result.Examples[outcome] == nil {
		r.result.Examples[outcome] = err
	}
}
