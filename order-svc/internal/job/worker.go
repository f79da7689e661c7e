package job

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
)

const (
	// concurrentTasks is for each job.
	concurrentTasks = 8
	longestBackOff  = time.Second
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

// worker runs one job's tasks in rounds. A voucher that has more to do waits until every other has had its turn,
// and one that is blocked or failing holds up none.
type worker struct {
	Job
	name     Name
	leader   *leader
	looks    chan bool     // whether the job has work
	nudges   chan struct{} // from a job that has made work for this one
	finished chan outcome
	slots    chan struct{}

	// Only run touches these. The maps are by voucher.
	tasks      int
	nextSearch time.Time
	running    map[int64]bool
	hadTurn    map[int64]bool      // in this round, and wants another
	resting    map[int64]time.Time // until the first look after then
	failing    map[int64]int       // so many times in a row

	lastSuccess prometheus.Gauge
	failures    prometheus.Counter
	logs        rate.Sometimes
}

type outcome struct {
	vouchers []int64
	took     time.Duration
	more     bool
	err      error
}

func newWorker(name Name, job Job, l *leader) *worker {
	return &worker{
		Job: job, name: name, leader: l,
		looks: make(chan bool, 1), nudges: make(chan struct{}, 1),
		finished: make(chan outcome), slots: make(chan struct{}, concurrentTasks),
		running: map[int64]bool{}, hadTurn: map[int64]bool{}, resting: map[int64]time.Time{}, failing: map[int64]int{},
		lastSuccess: lastSuccess.WithLabelValues(string(name)), failures: failures.WithLabelValues(string(name)),
		logs: rate.Sometimes{Interval: 5 * time.Second},
	}
}

func (w *worker) run(ctx context.Context) {
	for {
		select {
		case hasWork := <-w.looks:
			w.wake(ctx, hasWork)
		case <-w.nudges:
			w.startTasks(ctx)
		case done := <-w.finished:
			w.finish(ctx, done)
		case <-ctx.Done():
			for range w.tasks {
				<-w.finished
			}
			return
		}
	}
}

func (w *worker) wake(ctx context.Context, hasWork bool) {
	maps.DeleteFunc(w.resting, func(_ int64, end time.Time) bool { return !time.Now().Before(end) })
	if hasWork && !w.startTasks(ctx) {
		return
	}
	if w.tasks == 0 && len(w.resting) == 0 {
		clear(w.failing) // their work has gone
		w.lastSuccess.SetToCurrentTime()
	}
}

func (w *worker) finish(ctx context.Context, done outcome) {
	w.tasks--
	for _, id := range done.vouchers {
		delete(w.running, id)
		switch {
		case done.err != nil:
			w.failing[id]++
			w.resting[id] = time.Now().Add(min(time.Duration(w.failing[id]-1)*usualInterval, longestBackOff))
		case done.more:
			w.hadTurn[id] = true
		default: // a long task is not repeated at once, so that it gathers more work and leaves time to the sale
			w.resting[id] = time.Now().Add(min(done.took, usualInterval))
		}
		if done.err == nil {
			delete(w.failing, id)
		}
	}
	if done.err != nil {
		w.noteFailure(ctx, done.err)
	} else if len(w.failing) == 0 {
		w.lastSuccess.SetToCurrentTime()
	}
	if w.Next != "" && done.err == nil {
		offer(w.leader.workers[w.Next].nudges, struct{}{})
	}
	if len(w.hadTurn) > 0 && w.leader.leading.Load() {
		w.startTasks(ctx)
	}
}

// startTasks reports false if the job has failed to plan.
func (w *worker) startTasks(ctx context.Context) bool {
	if w.tasks >= concurrentTasks {
		return true
	}
	tasks, err := w.search(ctx)
	if err == nil && len(tasks) == 0 && len(w.hadTurn) > 0 {
		clear(w.hadTurn) // the next round
		tasks, err = w.plan(ctx)
	}
	if err != nil {
		w.noteFailure(ctx, err)
		return false
	}
	for _, task := range tasks {
		w.tasks++
		for _, id := range task.Vouchers {
			w.running[id] = true
		}
		go w.do(ctx, task)
	}
	return true
}

// search plans for the vouchers that have had no turn in this round. To find that there is none, a job may have to
// pass a whole backlog, so that gets a third of its time at most.
func (w *worker) search(ctx context.Context) ([]Task, error) {
	began := time.Now()
	if began.Before(w.nextSearch) {
		return nil, nil
	}
	tasks, err := w.plan(ctx)
	if err == nil && len(tasks) == 0 {
		w.nextSearch = time.Now().Add(2 * time.Since(began))
	}
	return tasks, err
}

func (w *worker) plan(ctx context.Context) ([]Task, error) {
	ctx, cancel := context.WithTimeout(ctx, usualTimeout)
	defer cancel()
	busy := slices.Collect(maps.Keys(w.running))
	busy = slices.AppendSeq(busy, maps.Keys(w.hadTurn))
	busy = slices.AppendSeq(busy, maps.Keys(w.resting))
	return w.Plan(ctx, busy)
}

func (w *worker) do(ctx context.Context, task Task) {
	w.slots <- struct{}{}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(w.Timeout, usualTimeout))
	began := time.Now()
	more, err := task.Do(ctx)
	cancel()
	<-w.slots
	w.finished <- outcome{task.Vouchers, time.Since(began), more, err}
}

func (w *worker) noteFailure(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	w.leader.failed.Store(true)
	w.failures.Inc()
	w.logs.Do(func() { slog.Error("background work is failing", "task", w.name, "error", err) })
}
