package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

// layout has the index in a row of each column that a sheet has.
type layout map[*column]int

// fold makes one of "Per-user limit" and "PER_USER_LIMIT". "Price %" is something else than a price.
func fold(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '%' {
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
	known := slices.DeleteFunc(xslices.Map(texts, func(text string) *column { return byHeading[fold(text)] }),
		func(c *column) bool { return c == nil })
	return len(known) >= 2 && slices.Contains(known, refColumn)
}

// readHeading refuses a column that it does not know: were "begn" skipped, the sales would open at once.
func readHeading(table grid.Table, ignored []string) (places layout, found []mistake) {
	places, ignored = layout{}, xslices.Map(ignored, fold)
	for i := range grid.MaxColumns {
		heading, letter := table.Heading.Cell(i), grid.Letter(i)
		c := byHeading[fold(heading.Text)]
		earlier, repeated := places[c]
		switch {
		case heading.Empty():
			if row := slices.IndexFunc(table.Rows, func(r grid.Row) bool {
				return !r.Cell(i).Empty()
			}); row >= 0 && !slices.Contains(ignored, fold(letter)) {
				found = append(found, mistake{Row: table.Rows[row].Number, Letter: letter, Problem: fmt.Sprintf(
					"%v has no heading; put quotes around a cell that holds the separator, or give --ignore %s",
					table.Rows[row].Cell(i), letter)})
			}
		case slices.Contains(ignored, fold(heading.Text)):
		case c == nil:
			found = append(found, mistake{Row: table.Heading.Number, Letter: letter, Problem: fmt.Sprintf(
				"%v is no known column; rename it as --help lists, or give --ignore %[1]v", heading)})
		case repeated:
			found = append(found, mistake{
				table.Heading.Number, letter, c.name, "repeats column " + grid.Letter(earlier),
			})
		default:
			places[c] = i
		}
	}
	return places, found
}

var currencySign = regexp.MustCompile(`\p{Sc}`)

// checkSign refuses an amount under a heading such as "Price ($)", if that is another currency's.
func checkSign(heading cell.Cell, currency string) error {
	for _, sign := range currencySign.FindAllString(width.Fold.String(heading.Text), -1) {
		if !cell.StandsFor(sign, currency) {
			return fmt.Errorf("its heading has %q, and this voucher's currency is %s", sign,
				cmp.Or(currency, "not named"))
		}
	}
	return nil
}

// surplusCells finds the rows whose last cells are empty and past the heading. An unquoted 19,99 has moved them there.
func surplusCells(table grid.Table, ignored []string) (found []mistake) {
	ignored = xslices.Map(ignored, fold)
	for _, row := range table.Rows {
		if row.Surplus == 0 || row.Surplus < len(row.Cells) ||
			slices.Contains(ignored, fold(grid.Letter(row.Surplus))) {
			continue
		}
		letter := grid.Letter(row.Surplus)
		found = append(found, mistake{
			Row: row.Number, Letter: letter, Problem: "the row has more cells than the heading; " +
				`put quotes around a cell that holds a comma, as in "19,99", or give --ignore ` + letter,
		})
	}
	return found
}
