// Package fault plans seeded schedules of faults, and injects them into a rig.
package fault

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/internal/local/mysqlserver"
)

// Fault is one thing that goes wrong, and is put right again.
type Fault struct {
	Name string
	// At is when it is due, from the start of its round. It waits for earlier faults on the same parts.
	At time.Duration
	// Length is how long it lasts, not counting a restart or a failover.
	Length time.Duration
	// Began and Healed are set by Run.
	Began, Healed time.Time

	parts  []string
	inject injection
}

// An injection breaks something, calls hold, and heals it.
type injection func(ctx context.Context, hold func()) error

// Round is a fault of every kind, in random order, on random replicas and links.
type Round []*Fault

// Plan returns the same rounds for the same seed. A fault is due about every spacing, so most overlap.
func Plan(r *rig.Rig, server *mysqlserver.Server, seed uint64, rounds int, spacing time.Duration) []Round {
	p := planner{r, server, rand.New(rand.NewPCG(seed, 0))}
	turn := p.random.IntN(len(damages))
	plan := make([]Round, rounds)
	for i := range plan {
		round := Round(slices.Concat(p.processFaults(), p.mysqlFaults(), p.redisFaults(), p.linkFaults(turn+i)))
		for slot, j := range p.random.Perm(len(round)) {
			round[j].At = time.Duration(slot)*spacing + p.between(0, spacing)
		}
		slices.SortFunc(round, func(a, b *Fault) int { return int(a.At - b.At) })
		plan[i] = round
	}
	return plan
}

// Run returns when every fault has healed.
func (round Round) Run(ctx context.Context) error {
	var faults errgroup.Group
	start := time.Now()
	lastOn := map[string]*sync.WaitGroup{}
	for _, f := range round {
		var earlier []*sync.WaitGroup
		healed := new(sync.WaitGroup)
		healed.Add(1)
		for _, part := range f.parts {
			if lastOn[part] != nil {
				earlier = append(earlier, lastOn[part])
			}
			lastOn[part] = healed
		}
		faults.Go(func() error {
			defer healed.Done()
			time.Sleep(time.Until(start.Add(f.At)))
			for _, other := range earlier {
				other.Wait()
			}
			f.Began = time.Now()
			err := f.inject(ctx, func() { time.Sleep(f.Length) })
			f.Healed = time.Now()
			if err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
			return nil
		})
	}
	return faults.Wait()
}

func (round Round) String() string {
	const clock = "15:04:05.000"
	var text strings.Builder
	for _, f := range round {
		fmt.Fprintf(&text, "%s to %s (due at %v, for %v) %s\n", f.Began.UTC().Format(clock),
			f.Healed.UTC().Format(clock), f.At, f.Length, f.Name)
	}
	return text.String()
}

type planner struct {
	*rig.Rig
	server *mysqlserver.Server
	random *rand.Rand
}

func (p planner) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(p.random.Int64N(int64(most-least)))).Round(time.Millisecond)
}

func (p planner) briefly() time.Duration {
	return p.between(200*time.Millisecond, 1200*time.Millisecond)
}

func pick[Item any](p planner, items []Item) Item { return items[p.random.IntN(len(items))] }
