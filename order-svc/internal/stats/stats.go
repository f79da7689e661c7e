// Package stats keeps each sale's statistics. The feed folds events into them, so reading them scans nothing.
package stats

import (
	"math"

	"github.com/seckill/seckill/order-svc/internal/order"
)

// Sale is one voucher's statistics. Its JSON is stored.
type Sale struct {
	// PlacedThrough is the last ledger entry whose PLACED event is published, or never will be.
	PlacedThrough int64 `json:"placed_through"`
	// Price is that of one unit. It is fixed by the first sale.
	Price    int64                  `json:"price"`
	Currency string                 `json:"currency,omitzero"`
	Statuses map[order.Status]Tally `json:"statuses"`
	Offers   int64                  `json:"offers,omitzero"`
	Timeline Timeline               `json:"timeline"`
}

// Tally counts orders and their units.
type Tally struct {
	Orders int64 `json:"orders"`
	Units  int64 `json:"units"`
}

// NewSale returns a Sale without orders.
func NewSale() *Sale { return &Sale{Statuses: map[order.Status]Tally{}} }

// Add counts new orders.
func (s *Sale) Add(status order.Status, t Tally) { s.count(status, t, 1) }

// Move notes that some orders have changed their status.
func (s *Sale) Move(from, to order.Status, moved Tally) {
	s.count(from, moved, -1)
	s.count(to, moved, 1)
}

func (s *Sale) count(status order.Status, t Tally, sign int64) {
	s.Statuses[status] = Tally{s.Statuses[status].Orders + sign*t.Orders, s.Statuses[status].Units + sign*t.Units}
}

// Total returns the orders in a status and their price together.
func (s *Sale) Total(status order.Status) (t Tally, money int64) {
	t = s.Statuses[status]
	t = Tally{max(t.Orders, 0), max(t.Units, 0)} // negative if an order has moved on before it was counted
	if s.Price > 0 && t.Units > math.MaxInt64/s.Price {
		return t, math.MaxInt64
	}
	return t, t.Units * s.Price
}

// Correct adds the difference between what was counted and what had been believed at the same instant.
func (s *Sale) Correct(counted, believed *Sale) {
	s.merge(counted, 1)
	s.merge(believed, -1)
	s.Price, s.Currency = counted.Price, counted.Currency
}

func (s *Sale) merge(other *Sale, sign int64) {
	for status, t := range other.Statuses {
		s.count(status, t, sign)
	}
	s.Offers += sign * other.Offers
	s.Timeline.merge(other.Timeline, sign)
}
