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
	// Corrections tells a recount whether another has got in first.
	Corrections int `json:"corrections,omitzero"`
	// A voucher's price is fixed by its first sale.
	Price    int64                  `json:"price"`
	Currency string                 `json:"currency,omitzero"`
	Orders   map[order.Status]int64 `json:"orders"`
	Timeline Timeline               `json:"timeline"`
}

// NewSale returns a Sale without orders.
func NewSale() *Sale { return &Sale{Orders: map[order.Status]int64{}} }

// Move notes that some orders have changed their status.
func (s *Sale) Move(from, to order.Status, orders int64) {
	s.Orders[from] -= orders
	s.Orders[to] += orders
}

// Total returns the orders in a status and their price together.
func (s *Sale) Total(status order.Status) (orders, money int64) {
	orders = max(s.Orders[status], 0) // negative if an uncounted order of an older release has moved on
	if s.Price > 0 && orders > math.MaxInt64/s.Price {
		return orders, math.MaxInt64
	}
	return orders, orders * s.Price
}

// Correct adds the difference between what was counted and what had been believed at the same instant.
func (s *Sale) Correct(counted, believed *Sale) {
	s.add(counted, 1)
	s.add(believed, -1)
	s.Price, s.Currency = counted.Price, counted.Currency
	s.Corrections++
}

func (s *Sale) add(other *Sale, sign int64) {
	for status, orders := range other.Orders {
		s.Orders[status] += sign * orders
	}
	s.Timeline.merge(other.Timeline, sign)
}

// Agrees reports whether both have as many orders in each status.
func (s *Sale) Agrees(other *Sale) bool {
	for status := range order.Statuses {
		if s.Orders[status] != other.Orders[status] {
			return false
		}
	}
	return true
}
