package sheet

import (
	"io"
	"regexp"
	"slices"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/seckillctl/internal/cell"
)

// shownDigits is how long a number can be before a spreadsheet shows it, and saves it to CSV, as 1.23457E+11.
const shownDigits = 11

var plainNumber = regexp.MustCompile(`^-?[\d.,]+$`)

// Kind is how a sheet must store a value.
type Kind int

// The kinds.
const (
	AsIs Kind = iota
	Number
	UsersText
)

// Column is one of a sheet that is written whole, and that an import could read back.
type Column struct {
	Name string
	Kind Kind
}

// WriteCSV writes rows under their heading.
func (f Format) WriteCSV(out io.Writer, columns []Column, rows [][]string) error {
	table := f.NewWriter(out, xslices.Map(columns, func(c Column) string { return c.Name })...)
	for _, row := range rows {
		cells := slices.Clone(row)
		for i, value := range cells {
			if kind := columns[i].Kind; kind == UsersText || kind == Number && len(value) > shownDigits && plainNumber.MatchString(value) {
				cells[i] = table.Text(cell.Escape(value))
			}
		}
		if err := table.Row(cells...); err != nil {
			return err
		}
	}
	return table.Flush()
}
