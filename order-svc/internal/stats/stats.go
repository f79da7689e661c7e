// Package stats keeps each sale's statistics. The feed folds events into them, so reading them scans nothing.
//
// Money is counted as units at the sale's one price, and a correction for the orders that are not so plain.
// So the purchases and most events need to tell of no sum.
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
	Price            int64                  `json:"price"`
	Currency         string                 `json:"currency,omitzero"`
	PaymentNotNeeded bool                   `json:"-"`
	Statuses         map[order.Status]Tally `json:"statuses"`
	Offers           int64                  `json:"offers,omitzero"`
	Timeline         Timeline               `json:"timeline"`
}

// Tally counts orders and their units.
type Tally struct {
	Orders     int64      `json:"orders"`
	Units      int64      `json:"units"`
	Correction Correction `json:"correction,omitzero"`
}

// NewSale returns a Sale without orders.
func NewSale() *Sale { return &Sale{Statuses: map[order.Status]Tally{}} }

// SetPrice takes that of any of its orders.
func (s *Sale) SetPrice(p order.Price) {
	s.Price, s.Currency, s.PaymentNotNeeded = p.UnitPrice, p.Currency, p.PaymentNotNeeded
}

// Add counts new orders.
func (s *Sale) Add(status order.Status, t Tally) { s.count(status, t, 1) }

// AddOrder counts one order as it stands.
func (s *Sale) AddOrder(o *order.Order) {
	s.SetPrice(o.Price)
	s.Add(o.Status, Tally{1, int64(o.Quantity), correctionOf(o)})
}

// Move notes that some orders have changed.
func (s *Sale) Move(from, to order.Status, moved Tally, c Corrections) {
	s.count(from, Tally{moved.Orders, moved.Units, c.Before}, -1)
	s.count(to, Tally{moved.Orders, moved.Units, c.After}, 1)
}

func (s *Sale) count(status order.Status, t Tally, sign int64) {
	had := s.Statuses[status]
	s.Statuses[status] = Tally{had.Orders + sign*t.Orders, had.Units + sign*t.Units, had.Correction.plus(t.Correction, sign)}
}

// Total returns the orders in a status and their money.
func (s *Sale) Total(status order.Status) (t Tally, money order.Sums) {
	t = s.Statuses[status]
	t.Orders, t.Units = max(t.Orders, 0), max(t.Units, 0) // negative if an order has moved on before it was counted
	price := int64(math.MaxInt64)
	if s.Price == 0 || t.Units <= math.MaxInt64/s.Price {
		price = t.Units * s.Price
	}
	return t, t.Correction.applyTo(plainSums(status, price, s.PaymentNotNeeded))
}

// Correct adds the difference between what was counted and what had been believed at the same instant.
// It leaves the corrections, which all come from events.
func (s *Sale) Correct(counted, believed *Sale) {
	s.merge(counted, 1)
	s.merge(believed, -1)
	s.Price, s.Currency = counted.Price, counted.Currency
}

func (s *Sale) merge(other *Sale, sign int64) {
	for status, t := range other.Statuses {
		s.count(status, Tally{Orders: t.Orders, Units: t.Units}, sign)
	}
	s.Offers += sign * other.Offers
	s.Timeline.merge(other.Timeline, sign)
}
