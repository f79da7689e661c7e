// Package grid finds the table in a CSV file or an xlsx workbook.
package grid

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/seckill/seckill/seckillctl/internal/cell"
)

// The limits on a file.
const (
	MaxBytes         = 32 << 20
	MaxUnpackedBytes = 64 << 20
	MaxRows          = 50_000
	MaxColumns       = 100
	MaxCells         = 2_500_000
	// maxRowBytes bounds a row of a CSV file, far above the longest texts.
	maxRowBytes = 1 << 20
	// headingRows is how far down the heading may be.
	headingRows = 100
)

var (
	// ErrNoHeading means that none of a file's first rows is the heading.
	ErrNoHeading = fmt.Errorf("none of the first %d rows is a heading", headingRows)

	errTooManyRows    = fmt.Errorf("it has more than %d rows; split it", MaxRows)
	errTooManyCells   = fmt.Errorf("it has more than %d cells; split it", MaxCells)
	errTooManyColumns = fmt.Errorf("it has more than %d columns", MaxColumns)
)

// Row is a row, with the number that a spreadsheet shows beside it.
type Row struct {
	Number int
	Cells  []cell.Cell
	// Surplus is the index of the first cell that the heading has none for, in a file where a comma may have split a
	// number. Otherwise it is 0.
	Surplus int
}

// Cell returns an empty cell past the row's end.
func (r Row) Cell(index int) cell.Cell {
	if index >= len(r.Cells) {
		return cell.Cell{}
	}
	return r.Cells[index]
}

func (r *Row) set(index int, c cell.Cell) {
	r.Cells = append(r.Cells, make([]cell.Cell, max(index+1-len(r.Cells), 0))...)
	r.Cells[index] = c
}

func (r Row) checkWidth() error {
	if len(r.Cells) > MaxColumns {
		return errTooManyColumns
	}
	return nil
}

func (r Row) empty() bool {
	return !slices.ContainsFunc(r.Cells, func(c cell.Cell) bool { return !c.Empty() })
}

// Letter names the column at index as a spreadsheet does.
func Letter(index int) string {
	letter, _ := excelize.ColumnNumberToName(index + 1) // MaxColumns is within its range
	return letter
}

// Table is a heading and the rows below it that are not empty.
type Table struct {
	Heading Row
	Rows    []Row
	cells   int
}

func (t *Table) add(row Row) error {
	switch {
	case row.empty():
		return nil
	case len(t.Rows) == MaxRows:
		return errTooManyRows
	case t.cells+len(row.Cells) > MaxCells:
		return errTooManyCells
	}
	row.Cells = slices.Clone(row.Cells) // without its spare room
	t.Rows, t.cells = append(t.Rows, row), t.cells+len(row.Cells)
	return row.checkWidth()
}

// Source is embedded by a command that reads a table.
type Source struct {
	Encoding Encoding `placeholder:"NAME" help:"Of a CSV file that is not UTF-8 and has no byte order mark, such as windows-1252 or gbk."`
	Sheet    string   `placeholder:"NAME" help:"The workbook's sheet to read, if several have a heading."`
}

// Read returns the table under the first row that isHeading accepts.
func (s Source) Read(file io.Reader, isHeading func(texts []string) bool) (Table, error) {
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	switch {
	case err != nil:
		return Table{}, err
	case len(content) > MaxBytes:
		return Table{}, fmt.Errorf("it is larger than %d MiB; split it", MaxBytes>>20)
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return readWorkbook(content, s.Sheet, isHeading)
	case bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")):
		return Table{}, errors.New("it is an xls workbook, or has a password; save it as xlsx or CSV, without one")
	}
	text, err := s.Encoding.decode(content)
	if err != nil {
		return Table{}, err
	}
	return readCSV(text, isHeading)
}
