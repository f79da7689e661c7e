package job_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/pkg/lock"
)

// Every sleep here is on the clock of a synctest bubble.

// backlog is pages of work, by voucher. Its job plans one page of the lowest voucher that is not busy.
type backlog struct {
	mu    sync.Mutex
	pages map[int64]int
	tries map[int64]int
	work  func(ctx context.Context, voucher int64) error
}

func newBacklog(pages map[int64]int, work func(context.Context, int64) error) *backlog {
	return &backlog{pages: pages, tries: map[int64]int{}, work: work}
}

func (b *backlog) plan(_ context.Context, busy []int64) ([]job.Task, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for voucher := int64(1); voucher <= int64(len(b.pages)); voucher++ {
		if b.pages[voucher] > 0 && !slices.Contains(busy, voucher) {
			b.tries[voucher]++
			do := func(ctx context.Context) (bool, error) { return b.do(ctx, voucher) }
			return []job.Task{{Vouchers: []int64{voucher}, Do: do}}, nil
		}
	}
	return nil, nil
}

func (b *backlog) do(ctx context.Context, voucher int64) (bool, error) {
	if err := b.work(ctx, voucher); err != nil {
		return false, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pages[voucher]--
	return b.pages[voucher] > 0, nil
}

func (b *backlog) group() job.Group {
	return job.Group{Lease: "test", Jobs: map[job.Name]job.Job{"test": {Plan: b.plan}}}
}

// runFor runs each group as a replica of its own.
func runFor(t *testing.T, length time.Duration, replicas ...job.Group) {
	ctx, cancel := context.WithTimeout(t.Context(), length)
	defer cancel()
	locker := lock.NewLocal()
	var running sync.WaitGroup
	for _, group := range replicas {
		running.Go(func() { job.Run(ctx, locker, group) })
		synctest.Wait() // so the first has the lease
	}
	running.Wait()
}

func takes(length time.Duration) func(context.Context, int64) error {
	return func(context.Context, int64) error {
		time.Sleep(length)
		return nil
	}
}

func TestVouchersWithBacklogsLetTheOthersPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := map[int64]int{21: 1}
		for voucher := range int64(20) {
			pages[voucher+1] = 1000
		}
		runFor(t, 300*time.Millisecond, newBacklog(pages, takes(10*time.Millisecond)).group())
		assert.Zero(t, pages[21])
	})
}

func TestABacklogWaitsForNoLook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := map[int64]int{1: 100}
		runFor(t, 150*time.Millisecond, newBacklog(pages, takes(time.Millisecond)).group())
		assert.Zero(t, pages[1])
	})
}

func TestABlockedVoucherDelaysNoOtherAndHasOneTaskAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBacklog(map[int64]int{1: 1, 2: 50}, func(ctx context.Context, voucher int64) error {
			if voucher == 1 {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		runFor(t, 500*time.Millisecond, b.group())
		assert.Equal(t, map[int64]int{1: 1, 2: 50}, b.tries)
	})
}

func TestAFailingVoucherIsTriedLessOftenAndNeverGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBacklog(map[int64]int{1: 1}, func(context.Context, int64) error { return errors.New("locked") })
		runFor(t, 20*time.Second, b.group())
		assert.InDelta(t, 22, b.tries[1], 5)
	})
}

func TestAReplicaThatFailsHandsOverItsLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cutOff := newBacklog(map[int64]int{1: 1}, func(context.Context, int64) error { return errors.New("no link") })
		healthy := newBacklog(map[int64]int{1: 1}, takes(0))
		runFor(t, 1500*time.Millisecond, cutOff.group(), healthy.group())
		assert.Positive(t, cutOff.tries[1])
		assert.Zero(t, healthy.pages[1])
	})
}

func TestIdleJobsCostOneLookOfOneReplica(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var looks, idlePasses, busyPasses atomic.Int64
		counting := func(passes *atomic.Int64) job.Job {
			return job.Whole(func(context.Context) (bool, error) { return passes.Add(1) < 0, nil })
		}
		group := job.Group{
			Lease: "test", Jobs: map[job.Name]job.Job{"idle": counting(&idlePasses), "busy": counting(&busyPasses)},
			Look: func(context.Context) (map[job.Name]bool, error) {
				return map[job.Name]bool{"busy": looks.Add(1) > 2}, nil
			},
		}
		runFor(t, 990*time.Millisecond, group, group)
		assert.Equal(t, []int64{5, 0, 3}, []int64{looks.Load(), idlePasses.Load(), busyPasses.Load()})
	})
}

func TestWorkThatAnotherJobHasMadeWaitsForNoLook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := newBacklog(map[int64]int{1: 1}, takes(time.Millisecond)), newBacklog(map[int64]int{1: 1}, takes(0))
		runFor(t, 10*time.Millisecond, job.Group{
			Lease: "test", Jobs: map[job.Name]job.Job{"first": {Plan: first.plan, Next: "second"}, "second": {Plan: second.plan}},
			Look: func(context.Context) (map[job.Name]bool, error) { return map[job.Name]bool{"first": true}, nil },
		})
		assert.Zero(t, second.pages[1])
	})
}

func TestASlowSearchPastABacklogLeavesItMostOfTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBacklog(map[int64]int{1: 100}, takes(20*time.Millisecond))
		plan := func(ctx context.Context, busy []int64) ([]job.Task, error) {
			time.Sleep(time.Duration(len(busy)) * 100 * time.Millisecond)
			return b.plan(ctx, busy)
		}
		runFor(t, 3500*time.Millisecond, job.Group{Lease: "test", Jobs: map[job.Name]job.Job{"test": {Plan: plan}}})
		assert.Zero(t, b.pages[1])
	})
}
