package chaos

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/fault"
	"github.com/seckill/seckill/e2e/chaos/internal/group"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/e2e/chaos/internal/workload"
	"github.com/seckill/seckill/internal/testenv"
)

var failoversFlag = flag.Int("failovers", 8, "how often the primary of the group is lost")

// A loss takes a member out of its group until mend is called.
type loss struct {
	name string
	of   func(*group.Member, testing.TB) (mend func())
}

var (
	killed  = loss{"killed", (*group.Member).Kill}
	stalled = loss{"stalled", (*group.Member).Stall}
	cutOff  = loss{"cut off from everyone", func(m *group.Member, t testing.TB) func() { return m.CutOff(t, group.Peers, group.Clients) }}
	// The proxy and the services still reach this one.
	cutOffFromPeers = loss{"cut off from the group", func(m *group.Member, t testing.TB) func() { return m.CutOff(t, group.Peers) }}
)

func newGroup(t testing.TB) *group.Group {
	group.LayNetwork(t)
	dir := t.TempDir()
	startMySQL(t, dir).Stop()
	return group.Start(t, filepath.Join(dir, "data"))
}

func newStormOn(t testing.TB, g *group.Group) *storm {
	return newStorm(t, &workload.Crowd{Seed: cmp.Or(*seedFlag, uint64(rand.Uint32())), Buyers: 48, Pause: 50 * time.Millisecond}, g)
}

// note adds a fault that has just healed to the storm's record.
func (s *storm) note(name string, began time.Time) {
	s.plan = append(s.plan, fault.Round{{Name: name, Began: began, Healed: time.Now()}})
}

// awaitTrade lets the crowd get going, so that the next fault meets orders in every state.
func (s *storm) awaitTrade() {
	target := s.treasury.Provider.Sent() + 20
	testenv.Await(s, "trade", func() bool { return s.treasury.Provider.Sent() >= target })
}

func BenchmarkGroupFailovers(b *testing.B) {
	const sellingWithin = 10 * time.Second
	losses := []loss{killed, stalled, cutOff, cutOffFromPeers}
	g := newGroup(b)
	s := newStormOn(b, g)
	judgePatientShop := s.startPatientShop(b)
	var pauses []time.Duration
	for i := range *failoversFlag {
		s.awaitTrade()
		loss, old, began := losses[i%len(losses)], g.AwaitWhole(b), time.Now()
		mend := loss.of(old, b)
		s.awaitSelling()
		pauses = append(pauses, time.Since(began))
		mend()
		s.note("the primary "+loss.name, began)
		require.NotSame(b, old, g.AwaitWhole(b), "there was no failover")
		whole := time.Since(began)
		s.awaitCleanAudits(time.Now())
		fmt.Printf("%d. the primary %s: selling after %.1f s, three members after %.1f s\n",
			i+1, loss.name, pauses[i].Seconds(), whole.Seconds())
	}
	judgePatientShop()
	fmt.Print("\n", s.finish())
	slices.Sort(pauses)
	judge(b, slices.Max(pauses) <= sellingWithin,
		"in %d failovers, selling resumed after a median of %.1f s, and %.1f at worst; target: 10",
		len(pauses), pauses[len(pauses)/2].Seconds(), slices.Max(pauses).Seconds())
}

// startPatientShop buys, pays and refunds with the documented retry policy and a deadline of 30 s.
func (s *storm) startPatientShop(b *testing.B) (judgeIt func()) {
	const callers, deadline = 8, 30 * time.Second
	var (
		mu              sync.Mutex
		calls, failures int
		slowest         time.Duration
	)
	do := func(call checker.Call) checker.Call {
		ctx, cancel := context.WithTimeout(b.Context(), deadline)
		defer cancel()
		reply := s.client.DoPatiently(ctx, call)
		mu.Lock()
		defer mu.Unlock()
		calls, slowest = calls+1, max(slowest, reply.End.Sub(reply.Start))
		if !assert.Equal(b, checker.OK, reply.Outcome, reply.String()) {
			failures++
		}
		return reply
	}
	stop := repeat(b.Context(), callers, func(ctx context.Context) {
		s.treasury.BuyAndReturn(workload.Purchase(s.probed, fmt.Sprint("patient-", rand.Uint64())), do)
		pause(ctx, 500*time.Millisecond)
	})
	b.Cleanup(stop)
	return func() {
		stop()
		judge(b, failures == 0, "with the retry policy, %d of %d calls failed, and the slowest took %.1f s; target: none fails",
			failures, calls, slowest.Seconds())
	}
}

// A proxy can be slow to notice, so one replica here stays connected to the old primary throughout.
func BenchmarkGroupOldPrimary(b *testing.B) {
	const readers = 8
	g := newGroup(b)
	tr := newTrial(b, rig.Config{OrderReplicas: 2, MySQL: g})
	sale := tr.newSale(100, time.Hour)
	for _, loss := range []loss{stalled, cutOffFromPeers} {
		old := g.AwaitWhole(b)
		useProxy := tr.damage(rig.Redirect(old.Addr()), tr.OrderToMySQL[1])
		mend := loss.of(old, b)
		read := workload.Then(tr.succeed(workload.Purchase(sale, loss.name)), checker.Get)
		read.Replica = 1

		var open, found, untrue atomic.Int64
		stop := repeat(b.Context(), readers, func(ctx context.Context) {
			switch outcome := tr.do(read).Outcome; {
			case outcome.Open():
				open.Add(1)
			case outcome == checker.OK:
				found.Add(1)
			default:
				untrue.Add(1)
			}
			pause(ctx, rig.Poll)
		})
		testenv.Await(b, "an answer", func() bool { return open.Load()+untrue.Load() >= readers })
		mend()
		testenv.Await(b, "the old primary to catch up", func() bool { return found.Load() > 0 })
		stop()
		useProxy()
		judge(b, untrue.Load() == 0, "an old primary that was %s gave %d untrue answers, and left %d calls open; target: none untrue",
			loss.name, untrue.Load(), open.Load())
	}
	tr.verify()
}

func BenchmarkGroupWithoutMajority(b *testing.B) {
	const outage = 20 * time.Second // long enough for every timeout of the members and the proxy
	g := newGroup(b)
	s := newStormOn(b, g)
	for _, loss := range []loss{stalled, cutOffFromPeers} {
		s.awaitTrade()
		primary, began := g.AwaitWhole(b), time.Now()
		var mends []func()
		for _, m := range g.Members {
			if m != primary {
				mends = append(mends, loss.of(m, b))
			}
		}
		for ; time.Since(began) < outage; time.Sleep(10 * rig.Poll) {
			refusal := s.do(workload.Purchase(s.probed, fmt.Sprint("probe-", rand.Uint64())))
			require.Equal(b, checker.Unavailable, refusal.Outcome, refusal.String())
			require.Contains(b, refusal.Message, "is unavailable; repeat the same request")
		}
		for _, mend := range mends {
			mend()
		}
		s.note("both other members "+loss.name, began)
		healed := time.Now()
		s.awaitSelling()
		judge(b, !b.Failed(), "with both other members %s, purchases got UNAVAILABLE; selling resumed %.1f s after their return",
			loss.name, time.Since(healed).Seconds())
		s.awaitCleanAudits(healed)
	}
	fmt.Print("\n", s.finish())
}
