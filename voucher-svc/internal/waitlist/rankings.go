package waitlist

import (
	"context"
	"math"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seckill/seckill/internal/draw"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

const (
	// maxCachedEntrants is 80 MB of rankings.
	maxCachedEntrants = 2 * draw.MaxEntrants
	maxCachedPlaces   = 50_000
	// readersRest leaves readers a quarter of one processor.
	readersRest = 3
)

var entrantsRanked = promauto.NewCounter(prometheus.CounterOpts{
	Name: "seckill_entrants_ranked_total", Help: "Entrants of draws whose order this replica has computed."})

// Rankings computes draws and keeps the recent ones.
// None is stored: a million hashes take less time than a million rows.
type Rankings struct {
	offers, readers lane
	// places keeps each answer that had to wait, so that a user of more draws than fit cannot have them
	// ranked over and over.
	places *lru.Cache[drawnTicket, int64]

	mu                    sync.Mutex
	recent                *simplelru.LRU[draw.Facts, *computation]
	entrants, maxEntrants int64
}

// lane computes one draw at a time, which bounds the memory for sorting and the processors that a sale loses.
type lane struct {
	turn chan struct{}
	// rest is how long it pauses after each, as a multiple of the time that took.
	rest time.Duration
}

type drawnTicket struct {
	draw.Facts
	number int64
}

// computation is shared by all who want one draw. The first of them to get a turn in their lane begins it.
type computation struct {
	facts draw.Facts
	begun bool
	done  chan struct{}
	Ranking
}

// NewRankings returns an empty Rankings.
func NewRankings() *Rankings {
	r := &Rankings{
		offers:      lane{turn: make(chan struct{}, 1)},
		readers:     lane{turn: make(chan struct{}, 1), rest: readersRest},
		maxEntrants: maxCachedEntrants,
	}
	// Both fail only for a size below 1.
	r.places, _ = lru.New[drawnTicket, int64](maxCachedPlaces)
	r.recent, _ = simplelru.NewLRU(math.MaxInt16, func(_ draw.Facts, c *computation) {
		if c.begun {
			r.entrants -= c.facts.Entrants
		}
	})
	return r
}

// ForOffers returns the order of the places that are yet to be served. It waits for no reader.
func (r *Rankings) ForOffers(ctx context.Context, v voucher.Voucher, id variant.ID) (Ranking, error) {
	if !isDrawn(v, id, v.Of(id).ServedPosition+1) {
		return Ranking{}, nil
	}
	return r.await(ctx, r.computationOf(v.DrawFacts(id)), r.offers)
}

// After returns the order of the places after this one, for a reader.
func (r *Rankings) After(ctx context.Context, v voucher.Voucher, id variant.ID, place int64) (Ranking, error) {
	if !isDrawn(v, id, place+1) {
		return Ranking{}, nil
	}
	return r.await(ctx, r.computationOf(v.DrawFacts(id)), r.readers)
}

// PositionOf returns one ticket's place, for a reader.
func (r *Rankings) PositionOf(ctx context.Context, v voucher.Voucher, id variant.ID, ticket int64) (int64, error) {
	if !isDrawn(v, id, ticket) {
		return ticket, nil
	}
	if place, known := r.places.Get(drawnTicket{v.DrawFacts(id), ticket}); known {
		return place, nil
	}
	c := r.computationOf(v.DrawFacts(id))
	if c.isDone() {
		return c.PositionOf(ticket), nil
	}
	ranking, err := r.await(ctx, c, r.readers)
	if err != nil {
		return 0, err
	}
	r.places.Add(drawnTicket{c.facts, ticket}, ranking.PositionOf(ticket))
	return ranking.PositionOf(ticket), nil
}

// isDrawn reports whether a draw has shuffled the ticket, or the place, with this number.
func isDrawn(v voucher.Voucher, id variant.ID, number int64) bool {
	return number <= v.Of(id).Entrants && !v.AwaitsDraw()
}

func (r *Rankings) computationOf(facts draw.Facts) *computation {
	r.mu.Lock()
	defer r.mu.Unlock()
	c, found := r.recent.Get(facts)
	if !found {
		c = &computation{facts: facts, done: make(chan struct{})}
		r.recent.Add(c.facts, c)
	}
	return c
}

func (c *computation) isDone() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// await leaves no work behind if its caller gives up before their turn.
// What has begun outlasts them, and serves their retry.
func (r *Rankings) await(ctx context.Context, c *computation, l lane) (Ranking, error) {
	for turn := l.turn; ; turn = nil {
		select {
		case <-c.done:
			return c.Ranking, nil
		case <-ctx.Done():
			return Ranking{}, ctx.Err()
		case turn <- struct{}{}:
			go r.compute(c, l)
		}
	}
}

// compute ends the turn that its caller took.
func (r *Rankings) compute(c *computation, l lane) {
	defer func() { <-l.turn }()
	if !r.begin(c) {
		return
	}
	began := time.Now()
	c.Ranking = rank(c.facts)
	entrantsRanked.Add(float64(c.facts.Entrants))
	close(c.done)
	time.Sleep(l.rest * time.Since(began))
}

// begin makes room for a computation, and reports false if it has begun already.
func (r *Rankings) begin(c *computation) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.begun {
		return false
	}
	r.recent.Remove(c.facts)
	c.begun = true
	for r.entrants += c.facts.Entrants; r.entrants > r.maxEntrants; {
		r.recent.RemoveOldest()
	}
	r.recent.Add(c.facts, c)
	return true
}
