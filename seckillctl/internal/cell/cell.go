// Package cell reads values as people write them in spreadsheets, and writes them so that they read back the same.
// Where a value has two readings it picks neither, and says what would settle it.
package cell

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// Cell is one cell of a sheet.
type Cell struct {
	// Text is what the cell shows.
	Text string
	// Number is the value in plain decimals, if a workbook stores the cell as a number.
	Number string
	// Epoch is the day from which Number counts, if it stands for a time.
	Epoch time.Time
}

// Empty reports whether the cell shows nothing.
func (c Cell) Empty() bool { return c.Number == "" && strings.TrimSpace(c.Text) == "" }

// plain is the text of a value: ASCII for full-width digits and odd spaces, and no leading apostrophe.
func (c Cell) plain() string {
	return strings.TrimPrefix(strings.Join(strings.Fields(norm.NFKC.String(c.Text)), " "), "'")
}

// String quotes the cell for a message.
func (c Cell) String() string { return fmt.Sprintf("%.60q", strings.TrimSpace(c.Text)) }

// Notation is what a cell does not say about itself.
type Notation struct {
	// Zone is nil if times must bring their own.
	Zone     *time.Location
	Dates    DateOrder
	Decimal  DecimalMark
	Currency string
}
