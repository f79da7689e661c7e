package checker

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// soundQueue is soundSale in which Cy and then Dee joined a waiting list, and Cy was offered Bob's unit.
func soundQueue() *sale {
	s := soundSale()
	s.calls[2] = Call{Op: Join, Voucher: 1, User: "cy", Ticket: 1, Outcome: OK}
	s.Queue = Queue{
		Tickets: []Ticket{{1, "cy", GotOffer, 13, at(2100)}, {2, "dee", StillWaits, 0, at(2200)}},
		Moves: []Move{
			{Order: 11, UnitsLeft: 1}, {Order: 12}, {Ticket: 1, Waits: true}, {Ticket: 2, Waits: true}, {Order: 13}, {Ticket: 1},
		},
	}
	return s
}

// drawWonBy makes the queue a draw with a seed that puts this ticket first.
func (s *sale) drawWonBy(ticket int64) {
	s.Queue.Tickets[0].Joined, s.Queue.Tickets[1].Joined = at(100), at(200)
	for s.Queue.Seed = "0"; s.turns()[ticket] > s.turns()[3-ticket]; {
		s.Queue.Seed += "0"
	}
}

func TestEachDoctoredQueueIsCaught(t *testing.T) {
	fair := soundQueue()
	assert.Empty(t, fair.broken())
	fair.drawWonBy(1)
	assert.Empty(t, fair.broken())

	for name, doctor := range map[string]func(*sale){
		"the public before a waiter": func(s *sale) { s.Queue.Moves[1], s.Queue.Moves[2] = s.Queue.Moves[2], s.Queue.Moves[1] },
		"the longest waiter skipped": func(s *sale) {
			s.Queue.Tickets, s.calls[2].Ticket = []Ticket{{1, "dee", StillWaits, 0, at(2100)}, {2, "cy", GotOffer, 13, at(2200)}}, 2
		},
		"the draw's loser served": func(s *sale) { s.drawWonBy(2) },
		"two tickets in the draw": func(s *sale) { s.drawWonBy(1); s.Queue.Tickets[1].User = "cy" },
		"an offer in a pause":     func(s *sale) { s.Queue.Moves[4].Closed = true },
		"an offer of too much":    func(s *sale) { s.Queue.Moves[4].Quantity = 2 },
		"a waiter dropped":        func(s *sale) { s.Queue.Tickets[1].Fate = HasLeft },
		"a hole":                  func(s *sale) { s.Queue.Tickets[1].Number = 3 },
		"a seed swapped":          func(s *sale) { s.drawWonBy(1); s.call(Call{Op: GetDraw, Commitment: digest("other"), Outcome: OK}, 0) },
		"a seed shown early": func(s *sale) {
			s.drawWonBy(1)
			s.call(Call{Op: GetDraw, Commitment: digest(s.Queue.Seed), Seed: s.Queue.Seed, Outcome: OK}, 0)
		},
	} {
		s := soundQueue()
		doctor(s)
		assert.Equal(t, []Promise{NobodyJumps}, s.broken(), name)
	}
}
