// Package cell reads values as people write them in spreadsheets, and writes them so that they read back the same.
// A cell is understood whole or refused.
// Where a value has two readings it picks neither, and says what would settle it.
package cell

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// Cell is one cell of a sheet.
type Cell struct {
	// Text is what the cell shows.
	Text string
	// Number is the value in plain decimals, if a workbook stores the cell as a number.
	Number string
	// Shows is what the workbook's format makes of Number.
	Shows Parts
	// Epoch is the day from which Number counts, if it stands for a time.
	Epoch time.Time
	// Flaw is set if the workbook holds no value for the cell.
	Flaw Flaw
}

// Parts is a set of the things that a number can be shown as. A plain number has none.
type Parts uint8

// The parts.
const (
	Percent Parts = 1 << iota
	Date
	Hours
	Seconds
	Elapsed // its hours go on past 24
)

func (p Parts) any(of Parts) bool { return p&of != 0 }

// Flaw is why a cell has no value, in the words that follow the cell in a message.
type Flaw string

// The flaws.
const (
	Uncalculated  Flaw = "is a formula that no spreadsheet has calculated; open the workbook in one, recalculate it and save it"
	FailedFormula Flaw = "is a formula's error; mend the formula"
)

// Empty reports whether the cell shows nothing.
func (c Cell) Empty() bool { return c.Flaw == "" && c.Number == "" && plain(c.Text) == "" }

// checkValue refuses a cell that has no value.
func (c Cell) checkValue() error {
	if c.Flaw != "" {
		return fmt.Errorf("%v %s", c, c.Flaw)
	}
	return nil
}

// checkNoTime also refuses what a spreadsheet has turned into a date or a time, as it does with 12.5 or 3-1.
func (c Cell) checkNoTime() error {
	if c.Flaw == "" && c.Shows.any(Date|Hours|Seconds) {
		return fmt.Errorf(
			"%v is stored as a date or a time; format the cell as a number or as text, and type it again", c)
	}
	return c.checkValue()
}

// plain is the text of a value, with no leading apostrophe.
func (c Cell) plain() string { return strings.TrimPrefix(plain(c.Text), "'") }

// plain gives ASCII for full-width characters and odd spaces, and drops what cannot be seen.
func plain(text string) string {
	return strings.Join(strings.Fields(visible(width.Fold.String(text))), " ")
}

func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
}

// String quotes the cell for a message.
func (c Cell) String() string { return fmt.Sprintf("%.60q", strings.TrimSpace(c.Text)) }

// Notation is what a cell does not say about itself.
type Notation struct {
	// Zone is nil if times must bring their own.
	Zone    *time.Location
	Dates   DateOrder
	Decimal DecimalMark
	// MarksInUse has each character that another number of the file can only have meant as its decimal mark.
	MarksInUse string
	Currency   string
}
