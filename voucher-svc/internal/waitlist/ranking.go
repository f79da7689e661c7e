package waitlist

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/seckill/seckill/internal/draw"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// maxCachedEntrants is 80 MB of rankings.
const maxCachedEntrants = 2 * draw.MaxEntrants

// Ranking is the order of a queue. Its zero value is the order of joining.
type Ranking struct{ tickets, places []int32 }

// TicketAt returns the ticket that has a place, counted from 1.
func (r Ranking) TicketAt(place int64) int64 { return shuffled(r.tickets, place) }

// PlaceOf is the reverse of TicketAt.
func (r Ranking) PlaceOf(ticket int64) int64 { return shuffled(r.places, ticket) }

func shuffled(table []int32, n int64) int64 {
	if n > int64(len(table)) {
		return n
	}
	return int64(table[n-1])
}

func rank(facts draw.Facts) Ranking {
	r := Ranking{tickets: facts.Order(), places: make([]int32, facts.Entrants)}
	for i, ticket := range r.tickets {
		r.places[ticket-1] = int32(i + 1)
	}
	return r
}

// Rankings computes draws and keeps the recent ones. None is stored: a million hashes take less time than a million rows.
type Rankings struct {
	mu       sync.Mutex
	recent   *simplelru.LRU[draw.Facts, *computation]
	entrants int64
	// computing bounds the memory for sorting, and the processors that a sale loses.
	computing sync.Mutex
}

type computation struct {
	done chan struct{}
	Ranking
}

// NewRankings returns an empty Rankings.
func NewRankings() *Rankings {
	r := &Rankings{}
	r.recent, _ = simplelru.NewLRU(math.MaxInt16, func(facts draw.Facts, _ *computation) { r.entrants -= facts.Entrants }) // fails only for a size below 1
	return r
}

// Of returns the order of a voucher's queue. A computation outlasts a caller who gives up.
func (r *Rankings) Of(ctx context.Context, v voucher.Voucher) (Ranking, error) {
	if v.Entrants == 0 || v.AwaitsDraw() {
		return Ranking{}, nil
	}
	c := r.begun(v.DrawFacts())
	select {
	case <-c.done:
		return c.Ranking, nil
	case <-ctx.Done():
		return Ranking{}, ctx.Err()
	}
}

func (r *Rankings) begun(facts draw.Facts) *computation {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c, found := r.recent.Get(facts); found {
		return c
	}
	for r.entrants += facts.Entrants; r.entrants > maxCachedEntrants; {
		r.recent.RemoveOldest()
	}
	c := &computation{done: make(chan struct{})}
	r.recent.Add(facts, c)
	go func() {
		r.computing.Lock()
		defer r.computing.Unlock()
		c.Ranking = rank(facts)
		close(c.done)
	}()
	return c
}
