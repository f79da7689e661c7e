package voucher

import (
	"slices"

	"github.com/seckill/seckill/internal/variant"
)

// Counts are one variant's units and queue.
type Counts struct {
	InitialStock, TotalStock, RemainingStock int64
	// WantedUnits is what all who wait have asked for.
	Waiting, WantedUnits int64
	LastTicket           int64
	// The tickets 1 to Entrants are in the draw, which gives them the places 1 to Entrants.
	// A later ticket's place is its number.
	Entrants int64
	// ServedPosition is the last place that has had its turn.
	ServedPosition int64
	WasSold        bool
}

func newCounts(stock int64) Counts {
	return Counts{InitialStock: stock, TotalStock: stock, RemainingStock: stock}
}

// Available returns the units that a purchase may take: those that nobody is waiting for.
func (c Counts) Available() int64 { return max(c.RemainingStock-c.WantedUnits, 0) }

// inUse is true once someone has bought or joined.
func (c Counts) inUse() bool { return c.WasSold || c.LastTicket > 0 }

// entrantsAreOwed is true from a draw's first entrant until its first offer.
func (c Counts) entrantsAreOwed() bool { return c.Entrants > 0 && !c.WasSold && c.Waiting > 0 }

// EachVariant yields the counts of its variants. A voucher without variants is its own variant 0.
func (s *Sale) EachVariant(yield func(variant.ID, *Counts) bool) {
	if len(s.Variants) == 0 {
		yield(0, &s.Counts)
	}
	for i := range s.Variants {
		if !yield(s.Variants[i].ID, &s.Variants[i].Counts) {
			return
		}
	}
}

// Of returns one variant's counts, or nil. Whoever changes them calls AddUp.
func (s *Sale) Of(id variant.ID) *Counts {
	for its, counts := range s.EachVariant {
		if its == id {
			return counts
		}
	}
	return nil
}

// AddUp makes the voucher's own counts the sums of its variants'. Wishes that a variant cannot meet are left out,
// since they keep no unit of another from a buyer.
func (s *Sale) AddUp() {
	if len(s.Variants) == 0 {
		return
	}
	var sum Counts
	for _, c := range s.EachVariant {
		sum = Counts{
			InitialStock: sum.InitialStock + c.InitialStock, TotalStock: sum.TotalStock + c.TotalStock,
			RemainingStock: sum.RemainingStock + c.RemainingStock,
			Waiting:        sum.Waiting + c.Waiting, WantedUnits: sum.WantedUnits + min(c.WantedUnits, c.RemainingStock),
			LastTicket: sum.LastTicket + c.LastTicket, Entrants: sum.Entrants + c.Entrants,
			ServedPosition: sum.ServedPosition + c.ServedPosition, WasSold: sum.WasSold || c.WasSold,
		}
	}
	s.Counts = sum
}

// Detach gives a copy of a sale variants of its own, so that it can change them.
func (s *Sale) Detach() { s.Variants = slices.Clone(s.Variants) }
