// Package job runs background work. A job says what there is to do; this package decides on which replica, when,
// and in what order among vouchers.
//
// The runner owns:
//
//   - Leases: One replica leads a group of jobs, under a 2 s lease, and hands it on after a failure. Two at once are
//     harmless, so all replicas work while Redis is unreachable.
//   - Waking: Five times a second, one statement asks a database which of its group's jobs have work. A job that has
//     more goes on at once, as does one for which another has just made work.
//   - Turns: A voucher has one task of a job at a time, and its next comes after every other voucher's. So a backlog
//     or a locked row delays no other voucher.
//   - Back-off: A voucher whose task fails is left out until the next look, and then for longer, up to a second.
//   - Metrics: Each job's failures, and its last success
package job

import (
	"context"
	"time"
)

// Name labels a job's metrics and log lines.
type Name string

// Job is one kind of background work. Two replicas at once must be harmless: a lease only saves work.
type Job struct {
	// Plan returns some of the work that waits, leaving out that of the busy vouchers.
	Plan func(ctx context.Context, busy []int64) ([]Task, error)
	// Timeout bounds each task. It is four seconds unless set.
	Timeout time.Duration
	// Next names a job of the group for which this one makes work. That then waits for no look.
	Next Name
}

// Task is a turn of some vouchers. No other task of its job works on them meanwhile.
type Task struct {
	Vouchers []int64
	Do       Pass
}

// Pass does a bounded amount of work, and reports whether it could do more at once.
type Pass func(context.Context) (more bool, err error)

// Whole returns a Job that does not divide its work by voucher.
func Whole(pass Pass) Job {
	const everyVoucher = 0
	return Job{Plan: func(_ context.Context, busy []int64) ([]Task, error) {
		if len(busy) > 0 {
			return nil, nil
		}
		return []Task{{Vouchers: []int64{everyVoucher}, Do: pass}}, nil
	}}
}

// Within returns the job with another timeout.
func (j Job) Within(timeout time.Duration) Job {
	j.Timeout = timeout
	return j
}

// Then returns the job with a Next.
func (j Job) Then(next Name) Job {
	j.Next = next
	return j
}

// Group is jobs that share a lease and one look for work, so that idle ones cost next to nothing.
type Group struct {
	// Lease names the group's lock.
	Lease string
	Jobs  map[Name]Job
	// Look says which jobs have work. Without it, all are taken to have some.
	Look func(context.Context) (map[Name]bool, error)
	// Interval is the time between looks: a fifth of a second unless set.
	Interval time.Duration
}
