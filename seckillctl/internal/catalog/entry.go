package catalog

import (
	"slices"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

// entry is one row on its way to a voucher.
type entry struct {
	row    grid.Row
	places layout
	// before has no id if the voucher is new. wanted is nil if the row matches no voucher and cannot make one.
	before, wanted *voucher
	mistakes       []mistake
	// done is true once all of the row has been written.
	done bool
}

func (e *entry) isNew() bool { return e.before.GetId() == 0 }

func (e *entry) cell(c *column) (_ cell.Cell, present bool) {
	if index, ok := e.places[c]; ok {
		return e.row.Cell(index), true
	}
	return cell.Cell{}, false
}

func (e *entry) gives(c *column) bool {
	content, _ := e.cell(c)
	return !content.Empty()
}

// changes returns the columns that differ. A new currency can change an amount, though its minor units stay.
func (e *entry) changes() []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool {
		if c == beginColumn && e.isNew() {
			return false
		}
		return c == idColumn || c.format(e.before, cell.Notation{}) == c.format(e.wanted, cell.Notation{})
	})
}

// mask returns the paths that an update must name.
func (e *entry) mask() []string {
	return slices.DeleteFunc(xslices.Map(e.changes(), func(c *column) string { return c.path }),
		func(path string) bool { return path == stockPath })
}

func (e *entry) stockDelta() int64 { return e.wanted.GetTotalStock() - e.before.GetTotalStock() }

// fault records a mistake, unless its column has one already. c is nil for the row as a whole.
func (e *entry) fault(c *column, problem string) (recorded bool) {
	m := mistake{Row: e.row.Number, Problem: problem}
	if c != nil {
		m.Column = c.name
	}
	if index, ok := e.places[c]; ok {
		m.Letter = grid.Letter(index)
	}
	if slices.ContainsFunc(e.mistakes, func(earlier mistake) bool { return earlier.Column == m.Column }) {
		return false
	}
	e.mistakes = append(e.mistakes, m)
	return true
}
