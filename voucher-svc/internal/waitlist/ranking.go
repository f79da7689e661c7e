package waitlist

import "github.com/seckill/seckill/internal/draw"

// Ranking is the order of a queue. Its zero value is the order of joining.
type Ranking struct{ tickets, places []int32 }

// TicketAt returns the ticket that has a place, counted from 1.
func (r Ranking) TicketAt(place int64) int64 { return shuffled(r.tickets, place) }

// PositionOf is the reverse of TicketAt.
func (r Ranking) PositionOf(ticket int64) int64 { return shuffled(r.places, ticket) }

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
