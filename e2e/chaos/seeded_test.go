package chaos

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/fault"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/e2e/chaos/internal/workload"
	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/testenv"
)

var (
	seedFlag   = flag.Uint64("seed", 0, "the seed of the fault schedule and the crowd; 0 is 1 in the test, and random in the benchmark")
	roundsFlag = flag.Int("rounds", 9, "how often the benchmark injects every kind of fault")
	buyersFlag = flag.Int("buyers", 768, "the size of the benchmark's crowd")
	callsFlag  = flag.Int("calls", 1_000_000, "how many calls the benchmarks make at least")
)

// storm is a trial with a crowd and a schedule of faults.
type storm struct {
	*trial
	crowd     *workload.Crowd
	stopCrowd func()
	plan      []fault.Round
	probed    int64 // a sale that never runs out
}

// startMySQL returns a durable server that is the test's own.
func startMySQL(t testing.TB, dir string) *mysqlserver.Server {
	server, err := mysqlserver.Start(t.Context(), mysqlserver.Config{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

func newPlannedStorm(t testing.TB, crowd *workload.Crowd, rounds int, spacing time.Duration) *storm {
	server := startMySQL(t, t.TempDir())
	s := newStorm(t, crowd, server)
	s.plan = fault.Plan(s.Rig, server, crowd.Seed, rounds, spacing)
	return s
}

func newStorm(t testing.TB, crowd *workload.Crowd, server rig.MySQL) *storm {
	audience := workload.NewAudience(t)
	s := &storm{
		crowd: crowd,
		trial: newTrial(t, rig.Config{OrderReplicas: 3, VoucherReplicas: 2, MySQL: server, Sentinel: true, OrderArgs: audience.OrderArgs}),
	}
	s.audience, s.treasury = audience, workload.NewTreasury(s.client, crowd.Seed)
	crowd.Treasury = s.treasury
	var reading sync.WaitGroup
	reading.Go(func() { audience.Read(t.Context(), s.client, s.witness) })
	t.Cleanup(reading.Wait)
	s.probed, crowd.Client = s.newSale(1_000_000, anyRun), s.client

	s.client.OpenShop(t, s.Rig)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { crowd.Run(ctx) })
	s.stopCrowd = func() { cancel(); running.Wait() }
	t.Cleanup(func() {
		s.stopCrowd()
		if t.Failed() {
			t.Logf("repeat this schedule with -seed=%d:\n%v", crowd.Seed, s.plan)
		}
	})
	testenv.Await(s, "the first sale", func() bool { return len(crowd.Sales()) > 0 })
	return s
}

// endure runs a round. It returns how long after the last healing every order replica
// sold again, and the audits were clean with all that the faults had left in transit.
func (s *storm) endure(round fault.Round) (selling, clean time.Duration) {
	require.NoError(s, round.Run(s.Context()))
	healed := time.Now()
	s.awaitSelling()
	selling = time.Since(healed)
	return selling, s.awaitCleanAudits(healed).Sub(healed)
}

func (s *storm) awaitSelling() {
	for replica := range s.Orders {
		testenv.Await(s, "selling to resume", func() bool {
			probe := workload.Purchase(s.probed, fmt.Sprint("probe-", rand.Uint64()))
			probe.Replica = replica
			return s.do(probe).Outcome == checker.OK
		})
	}
}

// awaitCleanAudits returns the last time that it saw anything amiss. The audits end later, since they give way to the sale.
func (s *storm) awaitCleanAudits(healed time.Time) (clean time.Time) {
	testenv.Await(s, "transit to end", func() bool { return s.arrived(healed) })
	clean = time.Now()
	for _, sale := range s.crowd.Sales() {
		testenv.Await(s, "a clean audit", func() bool {
			audit, _ := s.client.Audit(s.Context(), sale)
			if !audit.Consistent {
				clean = time.Now()
			}
			return audit.Consistent
		})
	}
	return clean
}

// finish checks the promises, and returns the run's figures.
func (s *storm) finish() string {
	s.stopCrowd()
	var orders, dead, tickets, offers, draws int64
	state := s.verify()
	vouchers := state.Vouchers
	for _, v := range vouchers {
		orders, dead = orders+v.Audit.Entries, dead+v.Audit.Dead
		all := v.Queue.Tickets
		for _, part := range v.Variants {
			all = append(all, part.Queue.Tickets...)
		}
		for _, t := range all {
			tickets++
			if t.Fate == checker.GotOffer {
				offers++
			}
		}
		if v.Queue.Seed != "" {
			draws++
		}
	}
	history, faults := s.client.History(), slices.Concat(s.plan...)
	outcomes, duringFaults := map[checker.Outcome]int{}, 0
	for _, call := range history {
		outcomes[call.Outcome]++
		if slices.ContainsFunc(faults, func(f *fault.Fault) bool { return call.Start.Before(f.Healed) && call.End.After(f.Began) }) {
			duringFaults++
		}
	}
	assert.Positive(s, outcomes[checker.Unavailable], "no caller noticed a fault")
	figures := fmt.Sprintf("seed %d: %d faults; %d calls, %d of them during a fault\n%d orders in %d sales; "+
		"%d gave their unit back; %d events\n",
		s.crowd.Seed, len(faults), len(history), duringFaults, orders, len(vouchers), dead, len(state.Told.Feed))
	figures += fmt.Sprintf("%d tickets, of which %d got an offer; %d draws\n", tickets, offers, draws)
	chargebacks := 0
	for _, charge := range state.Books.Charges {
		if charge.ChargedBack {
			chargebacks++
		}
	}
	assert.NotEmpty(s, state.Books.Transfers, "no refund was sent")
	figures += fmt.Sprintf("%d charges, of which %d were charged back; %d refunds sent; the provider crashed %d times\n",
		len(state.Books.Charges), chargebacks, len(state.Books.Transfers), state.Books.Crashes)
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		figures += fmt.Sprintf("%9d %s\n", outcomes[outcome], outcome)
	}
	return figures
}

func TestPromisesHoldThroughEveryKindOfFault(t *testing.T) {
	t.Parallel()
	s := newPlannedStorm(t, &workload.Crowd{Seed: cmp.Or(*seedFlag, 1), Buyers: 24, Pause: 20 * time.Millisecond}, 1, 800*time.Millisecond)
	s.endure(s.plan[0])
	t.Log(s.finish())
}

// BenchmarkFaults is the long run. It alone holds recovery to its times, so it needs a quiet machine.
func BenchmarkFaults(b *testing.B) {
	const sellingWithin, cleanWithin = 5 * time.Second, 10 * time.Second
	began := time.Now()
	crowd := &workload.Crowd{Seed: cmp.Or(*seedFlag, uint64(rand.Uint32())), Buyers: *buyersFlag}
	s := newPlannedStorm(b, crowd, *roundsFlag, time.Second)
	s.client.Reserve(*callsFlag * 11 / 10) // the last round runs over
	var slowestSelling, slowestClean time.Duration
	for i, round := range s.plan {
		selling, clean := s.endure(round)
		slowestSelling, slowestClean = max(slowestSelling, selling), max(slowestClean, clean)
		for len(s.client.History()) < *callsFlag*(i+1)/len(s.plan) {
			time.Sleep(rig.Poll)
		}
		fmt.Printf("round %d at %.0f s: %d calls so far; selling after %.1f s, clean after %.1f s\n",
			i+1, time.Since(began).Seconds(), len(s.client.History()), selling.Seconds(), clean.Seconds())
	}
	fmt.Print("\n", s.finish())
	if !b.Failed() {
		fmt.Println("no promise was broken, every webhook arrived, the books agreed, and the audit and the statistics agreed on every sale")
	}
	fmt.Printf("slowest of %d recoveries: selling after %.1f s, clean audits after %.1f s\n", len(s.plan),
		slowestSelling.Seconds(), slowestClean.Seconds())
	assert.LessOrEqual(b, slowestSelling, sellingWithin, "selling resumed late")
	assert.LessOrEqual(b, slowestClean, cleanWithin, "the audits were clean late")
}
