// Package stats keeps each sale's statistics. The feed folds events into them, so reading them scans nothing.
//
// Money is counted as units at their variant's one price, and a correction for the orders that are not so plain.
// So the purchases and most events need to tell of no sum.
package stats

import (
	"math"

	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// Sale is one voucher's statistics. Its JSON is stored.
type Sale struct {
	// PlacedThrough is the last ledger entry whose PLACED event is published, or never will be.
	PlacedThrough int64 `json:"placed_through"`
	// Line is that of a voucher without variants.
	Line
	Variants         map[variant.ID]*Line `json:"variants,omitzero"`
	Currency         string               `json:"currency,omitzero"`
	PaymentNotNeeded bool                 `json:"-"`
	Offers           int64                `json:"offers,omitzero"`
	Timeline         Timeline             `json:"timeline"`
}

// Line is one variant's orders.
type Line struct {
	// Price is that of one unit. It is fixed by the first sale.
	Price    int64                  `json:"price"`
	Statuses map[order.Status]Tally `json:"statuses"`
}

// Tally counts orders and their units.
type Tally struct {
	Orders     int64      `json:"orders"`
	Units      int64      `json:"units"`
	Correction Correction `json:"correction,omitzero"`
}

// NewSale returns a Sale without orders.
func NewSale() *Sale { return &Sale{Line: newLine()} }

func newLine() Line { return Line{Statuses: map[order.Status]Tally{}} }

func (s *Sale) of(id variant.ID) *Line {
	if id == 0 {
		return &s.Line
	}
	if s.Variants == nil {
		s.Variants = map[variant.ID]*Line{}
	}
	if s.Variants[id] == nil {
		s.Variants[id] = new(newLine())
	}
	return s.Variants[id]
}

// Add counts new orders of one variant.
func (s *Sale) Add(id variant.ID, p order.Price, status order.Status, t Tally) {
	s.of(id).Price, s.Currency, s.PaymentNotNeeded = p.UnitPrice, p.Currency, p.PaymentNotNeeded
	s.of(id).count(status, t, 1)
}

// AddOrder counts one order as it stands.
func (s *Sale) AddOrder(o *order.Order) {
	s.Add(o.VariantID, o.Price, o.Status, Tally{1, int64(o.Quantity), correctionOf(o)})
}

// Move notes that some orders of one variant have changed.
func (s *Sale) Move(id variant.ID, from, to order.Status, moved Tally, c Corrections) {
	s.of(id).count(from, Tally{moved.Orders, moved.Units, c.Before}, -1)
	s.of(id).count(to, Tally{moved.Orders, moved.Units, c.After}, 1)
}

func (l *Line) count(status order.Status, t Tally, sign int64) {
	had := l.Statuses[status]
	l.Statuses[status] = Tally{had.Orders + sign*t.Orders, had.Units + sign*t.Units, had.Correction.plus(t.Correction, sign)}
}

// Total returns the orders in a status and their money.
func (s *Sale) Total(status order.Status) (t Tally, money order.Sums) {
	t, money = s.total(s.Line, status)
	for _, line := range s.Variants {
		its, itsMoney := s.total(*line, status)
		t.Orders, t.Units, money = t.Orders+its.Orders, t.Units+its.Units, Correction(itsMoney).applyTo(money)
	}
	return t, money
}

// Part returns the Sale of one of its Variants alone.
func (s *Sale) Part(id variant.ID) *Sale {
	return &Sale{Line: *s.Variants[id], PaymentNotNeeded: s.PaymentNotNeeded}
}

func (s *Sale) total(l Line, status order.Status) (t Tally, money order.Sums) {
	t = l.Statuses[status]
	t.Orders, t.Units = max(t.Orders, 0), max(t.Units, 0) // negative if an order has moved on before it was counted
	price := int64(math.MaxInt64)
	if l.Price == 0 || t.Units <= math.MaxInt64/l.Price {
		price = t.Units * l.Price
	}
	return t, t.Correction.applyTo(plainSums(status, price, s.PaymentNotNeeded))
}

// Correct adds the difference between what was counted and what had been believed at the same instant.
// It leaves the corrections, which all come from events, and the variants, which are all newer than events.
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
