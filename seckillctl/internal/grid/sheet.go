package grid

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/seckillctl/internal/cell"
)

// storedCell is a cell as a sheet's XML has it.
type storedCell struct {
	Address string `xml:"r,attr"`
	Style   int    `xml:"s,attr"`
	Type    string `xml:"t,attr"`
	Formula *struct {
		Text string `xml:",chardata"`
		Type string `xml:"t,attr"`
		Area string `xml:"ref,attr"`
	} `xml:"f"`
	Value  *string  `xml:"v"`
	Inline richText `xml:"is"`
}

type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

// escapedCharacter is how a workbook writes what XML cannot hold.
var escapedCharacter = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

func (t richText) String() string { return unescaped(t.Plain + strings.Join(t.Runs, "")) }

func unescaped(text string) string {
	return lineEnds.Replace(escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	}))
}

// area is a rectangle of cells, counted from 1.
type area struct{ left, top, right, bottom int }

func parseArea(text string) (a area, err error) {
	first, last, _ := strings.Cut(text, ":")
	a.left, a.top, err = excelize.CellNameToCoordinates(first)
	if err == nil {
		a.right, a.bottom, err = excelize.CellNameToCoordinates(cmp.Or(last, first))
	}
	return a, err
}

// sheetReader gathers a table from a sheet's elements.
type sheetReader struct {
	*workbook
	isHeading func([]string) bool

	table  Table
	row    Row
	column int // of the last cell
	// shared has the areas whose cells take their first one's value: merged cells, and array formulas with no result.
	shared []area
}

func (b *workbook) readSheet(part string, isHeading func([]string) bool) (Table, error) {
	r := &sheetReader{workbook: b, isHeading: isHeading}
	err := b.eachElement(part, r.visit)
	if err == nil {
		err = r.endRow()
	}
	switch {
	case errors.Is(err, errTooManyColumns), errors.Is(err, errTooManyRows), errors.Is(err, errTooManyCells),
		errors.Is(err, ErrNoHeading):
		return Table{}, err
	case err != nil:
		return Table{}, damaged(err)
	case r.table.Heading.Number == 0:
		return Table{}, ErrNoHeading
	}
	for _, a := range r.shared {
		if err := r.table.share(a); err != nil {
			return Table{}, err
		}
	}
	return r.table, nil
}

func (r *sheetReader) visit(decoder *xml.Decoder, element xml.StartElement) (err error) {
	attribute := func(name string) string {
		if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
			return element.Attr[i].Value
		}
		return ""
	}
	switch element.Name.Local {
	case "row":
		return r.beginRow(attribute("r"))
	case "c":
		var stored storedCell
		if err := decoder.DecodeElement(&stored, &element); err != nil {
			return err
		}
		return r.addCell(stored)
	case "mergeCell":
		return r.noteShared(attribute("ref"))
	}
	return nil
}

func (r *sheetReader) noteShared(text string) error {
	a, err := parseArea(text)
	r.shared = append(r.shared, a)
	return err
}

func (r *sheetReader) beginRow(given string) error {
	number, err := strconv.Atoi(cmp.Or(given, strconv.Itoa(r.row.Number+1)))
	if err != nil || number <= r.row.Number {
		return fmt.Errorf("row %q is out of order", given)
	}
	if err := r.endRow(); err != nil {
		return err
	}
	if r.table.Heading.Number == 0 && number > headingRows {
		return ErrNoHeading
	}
	r.row, r.column = Row{Number: number}, 0
	return nil
}

func (r *sheetReader) endRow() error {
	switch {
	case r.table.Heading.Number != 0:
		return r.table.add(r.row)
	case r.isHeading(xslices.Map(r.row.Cells, func(c cell.Cell) string { return c.Text })):
		r.table.Heading = r.row
		return r.row.checkWidth()
	}
	return nil
}

func (r *sheetReader) addCell(stored storedCell) (err error) {
	r.column++
	if stored.Address != "" {
		if r.column, _, err = excelize.CellNameToCoordinates(stored.Address); err != nil {
			return err
		}
	}
	c, err := r.cell(stored)
	if err != nil || c.Empty() {
		return err
	}
	if c.Flaw == cell.Uncalculated && stored.Formula.Type == "array" {
		err = r.noteShared(stored.Formula.Area)
	}
	// All past the limit fall on one place. The row is refused if it belongs to the table.
	r.row.set(min(r.column-1, MaxColumns), c)
	return err
}

func (b *workbook) cell(stored storedCell) (cell.Cell, error) {
	var value string
	if stored.Value != nil {
		value = *stored.Value
	}
	hasResult := value != "" || stored.Value != nil && stored.Type == "str"
	if stored.Formula != nil && (!hasResult || !b.isCalculated(value)) {
		return cell.Cell{Text: "=" + stored.Formula.Text, Flaw: cell.Uncalculated}, nil
	}
	switch {
	case stored.Type == "inlineStr":
		return cell.Cell{Text: stored.Inline.String()}, nil
	case value == "" || stored.Type == "str":
		return cell.Cell{Text: unescaped(value)}, nil
	case stored.Type == "s":
		index, err := strconv.Atoi(value)
		if err != nil || index < 0 || index >= len(b.strings) {
			return cell.Cell{}, fmt.Errorf("it has no text number %.20q", value)
		}
		return cell.Cell{Text: b.strings[index]}, nil
	case stored.Type == "b":
		return cell.Cell{Text: strings.ToUpper(strconv.FormatBool(value != "0"))}, nil
	case stored.Type == "e":
		return cell.Cell{Text: value, Flaw: cell.FailedFormula}, nil
	case stored.Type == "d":
		return b.formats.date(value, stored.Style)
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return cell.Cell{}, err
	}
	return b.formats.number(number, stored.Style)
}

// share gives the table's cells in an area the value of its first.
func (t *Table) share(a area) error {
	first, found := slices.BinarySearchFunc(t.Rows, a.top, func(r Row, number int) int { return r.Number - number })
	if !found {
		return nil
	}
	value := t.Rows[first].Cell(a.left - 1)
	for i := first; i < len(t.Rows) && t.Rows[i].Number <= a.bottom; i++ {
		for column := a.left - 1; column < min(a.right, max(len(t.Heading.Cells), len(t.Rows[i].Cells))); column++ {
			t.cells++
			if t.cells > MaxCells {
				return errTooManyCells
			}
			t.Rows[i].set(column, value)
		}
	}
	return nil
}
