package output

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Table is rows of cells. A heading is just its first row.
type Table [][]string

// Row adds a row.
func (t *Table) Row(cells ...string) { *t = append(*t, cells) }

// Field adds a row of a name and its value, unless the value is empty.
func (t *Table) Field(name, value string) {
	if value != "" {
		t.Row(name, value)
	}
}

// String passes each cell through Text and aligns the columns by their width
// on a terminal, where a Chinese character or an emoji takes two places.
func (t Table) String() string {
	widths := map[int]int{}
	for _, row := range t {
		for column, cell := range row {
			widths[column] = max(widths[column], uniseg.StringWidth(Text(cell)))
		}
	}
	var table strings.Builder
	for _, row := range t {
		var line string
		for column, cell := range row {
			cell = Text(cell)
			line += cell + strings.Repeat(" ", widths[column]-uniseg.StringWidth(cell)+2)
		}
		table.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return table.String()
}
