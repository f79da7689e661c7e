// Package waitlist holds the rules of a voucher's queue, which is both its waiting list and its draw: who may join,
// in what order they stand, and what they are offered. It knows neither gRPC nor SQL.
package waitlist

import (
	"time"

	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// State is what has become of a ticket. The values are stored, and are those of the API.
type State int32

// The states. Closed is never stored: it is how Waiting shows once the sale is over.
const (
	Waiting State = iota + 1
	Offered
	Left
	AtLimit
	Revoked
	Closed
)

// Ticket is one stay of a user in a queue.
type Ticket struct {
	VariantID variant.ID
	Number    int64
	UserID    string
	Quantity  int32
	State     State
	OrderID   int64
	JoinTime  time.Time
	// Rejoins is how often its user has left this queue and come back.
	Rejoins int32
	// Superseded is set once its user has a later one.
	Superseded bool
}

// Standing is a ticket as its user is told of it.
type Standing struct {
	Ticket
	Place int64 // 0 while it waits for a draw
	Rank  int64 // 0 unless it was in a draw that is held
	Ahead int64
}

// StandingOf tells of a ticket that has the given place in the order of its queue.
func StandingOf(t Ticket, v voucher.Voucher, place int64) Standing {
	s := Standing{Ticket: t, Place: place}
	c := v.Of(t.VariantID)
	if entered := t.Number <= c.Entrants; entered && v.AwaitsDraw() {
		s.Place = 0
	} else if entered {
		s.Rank = place
	}
	switch {
	case t.State != Waiting:
	case v.Over():
		s.State = Closed
	case s.Place == 0:
		s.Ahead = c.Entrants - 1
	default: // not capped by how many wait, since that rises when others join behind
		s.Ahead = max(place-c.ServedPosition-1, 0)
	}
	return s
}
