package catalog

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

// layout has the index in a row of each column that a sheet has.
type layout map[*column]int

// fold makes one of "Per-user limit" and "PER_USER_LIMIT".
func fold(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

var byHeading = func() map[string]*column {
	found := map[string]*column{}
	for _, c := range columns {
		for _, heading := range c.headings() {
			found[fold(heading)] = c
		}
	}
	return found
}()

// isHeading wants two known names, since a title row may well say "Reference".
func isHeading(texts []string) bool {
	known := slices.DeleteFunc(wire.Each(texts, func(text string) *column { return byHeading[fold(text)] }), func(c *column) bool { return c == nil })
	return len(known) >= 2 && slices.Contains(known, refColumn)
}

// readHeading refuses a column that it does not know: were "begn" skipped, the sales would open at once.
func readHeading(table grid.Table, ignored []string) (places layout, found []mistake) {
	places, ignored = layout{}, wire.Each(ignored, fold)
	for i := range grid.MaxColumns {
		heading, letter := table.Heading.Cell(i), grid.Letter(i)
		c := byHeading[fold(heading.Text)]
		earlier, repeated := places[c]
		switch {
		case heading.Empty():
			if row := slices.IndexFunc(table.Rows, func(r grid.Row) bool { return !r.Cell(i).Empty() }); row >= 0 && !slices.Contains(ignored, fold(letter)) {
				found = append(found, mistake{Row: table.Rows[row].Number, Letter: letter, Problem: fmt.Sprintf(
					"%v has no heading; put quotes around a cell that holds the separator, or give --ignore %s", table.Rows[row].Cell(i), letter)})
			}
		case slices.Contains(ignored, fold(heading.Text)):
		case c == nil:
			found = append(found, mistake{Row: table.Heading.Number, Letter: letter, Problem: fmt.Sprintf(
				"%v is no known column; rename it as --help lists, or give --ignore %[1]v", heading)})
		case repeated:
			found = append(found, mistake{table.Heading.Number, letter, c.name, "repeats column " + grid.Letter(earlier)})
		default:
			places[c] = i
		}
	}
	return places, found
}
