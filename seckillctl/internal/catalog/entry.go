package catalog

import (
	"slices"

	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

// entry is one row on its way to a voucher. The rows of further variants join it.
type entry struct {
	row    grid.Row
	places layout
	// before has no id if the voucher is new. wanted is nil if the row matches no voucher and cannot make one.
	before, wanted *voucher
	mistakes       []mistake
	// first is the earlier row of the same voucher, if this one is of a further variant.
	first *entry
	// variantRows are by a variant's place in wanted.
	variantRows map[int]grid.Row
	// begin is wanted's as the row has it: nil for now.
	begin *timestamp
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
	return slices.DeleteFunc(slices.Clone(voucherColumns), func(c *column) bool {
		if c == beginColumn && e.isNew() {
			return false
		}
		return c == idColumn || c.format(e.before, cell.Notation{}) == c.format(e.wanted, cell.Notation{})
	})
}

// mask returns the paths that an update must name.
func (e *entry) mask() []string {
	paths := xslices.Map(without(e.changes(), stockColumn), func(c *column) string { return c.path })
	if e.changesVariants() {
		paths = append(paths, variantsPath)
	}
	return paths
}

// restock is a change of a voucher's total stock, or a variant's.
type restock struct {
	variant  variant.ID
	from, to int64
	row      grid.Row
}

func (e *entry) restocks() (all []restock) {
	if len(e.variantRows) == 0 && !e.isNew() {
		all = append(all, restock{0, e.before.GetTotalStock(), e.wanted.GetTotalStock(), e.row})
	}
	for i, v := range e.before.GetVariants() {
		all = append(all, restock{v.GetId(), v.GetTotalStock(), e.wanted.GetVariants()[i].GetTotalStock(), e.variantRows[i]})
	}
	return slices.DeleteFunc(all, func(r restock) bool { return r.from == r.to })
}

// fault records a mistake, unless its column has one already. c is nil for the row as a whole.
func (e *entry) fault(c *column, problem string) (recorded bool) { return e.faultIn(e.row, c, problem) }

func (e *entry) faultIn(row grid.Row, c *column, problem string) (recorded bool) {
	m := mistake{Row: row.Number, Problem: problem}
	if c != nil {
		m.Column = c.name
	}
	if index, ok := e.places[c]; ok {
		m.Letter = grid.Letter(index)
	}
	if slices.ContainsFunc(e.mistakes, func(earlier mistake) bool { return earlier.Row == m.Row && earlier.Column == m.Column }) {
		return false
	}
	e.mistakes = append(e.mistakes, m)
	return true
}
