package grid

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/seckill/seckill/seckillctl/internal/cell"
)

var (
	// A workbook counts days from one of these. The first allows for Excel's 29 February 1900.
	epoch1900 = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	epoch1904 = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)

	unformatted = excelize.Options{RawCellValue: true}
)

// worksheet is a sheet that has a heading.
type worksheet struct {
	book  *excelize.File
	name  string
	epoch time.Time
	// rows has the numbers of the heading, and of the rows below it that hold something.
	rows  []int
	width int
}

func readWorkbook(content []byte, name string, isHeading func([]string) bool) (table Table, err error) {
	book, err := openWorkbook(content)
	if err != nil {
		return table, err
	}
	defer book.Close()
	sheet, err := chooseSheet(book, name, isHeading)
	if err != nil {
		return table, err
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return table, err
	}
	if sheet.epoch = epoch1900; properties.Date1904 != nil && *properties.Date1904 {
		sheet.epoch = epoch1904
	}
	for i, number := range sheet.rows {
		row, err := sheet.row(number)
		if i == 0 {
			table.Heading = row
		} else if err == nil {
			err = table.add(row)
		}
		if err != nil {
			return table, err
		}
	}
	return table, nil
}

func openWorkbook(content []byte) (*excelize.File, error) {
	const damaged = "it is damaged, or no xlsx workbook: %w"
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, fmt.Errorf(damaged, err)
	}
	room := uint64(MaxUnpackedBytes)
	for _, part := range archive.File { // Package zip holds each part to the size that it declares.
		if part.UncompressedSize64 > room {
			return nil, fmt.Errorf("it unpacks to more than %d MiB; split it, or save it as CSV", MaxUnpackedBytes>>20)
		}
		room -= part.UncompressedSize64
	}
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipXMLSizeLimit: MaxUnpackedBytes})
	if err == nil && book.SheetCount == 0 {
		err = errors.New("it has no sheet; save it as xlsx or CSV")
	}
	if err != nil {
		return nil, fmt.Errorf(damaged, err)
	}
	return book, nil
}

// chooseSheet returns the named sheet, or else the only visible one with a heading.
func chooseSheet(book *excelize.File, wanted string, isHeading func([]string) bool) (chosen worksheet, err error) {
	if index, _ := book.GetSheetIndex(wanted); wanted != "" && index < 0 {
		return chosen, fmt.Errorf("it has no sheet %q, only %q", wanted, book.GetSheetList())
	}
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !strings.EqualFold(name, wanted) && (wanted != "" || !visible) {
			continue
		}
		sheet := worksheet{book: book, name: name}
		switch err := sheet.survey(isHeading); {
		case err != nil:
			return chosen, fmt.Errorf("sheet %q: %w", name, err)
		case sheet.rows != nil && chosen.rows != nil:
			return chosen, fmt.Errorf("the sheets %q and %q both have a heading; choose one with --sheet", chosen.name, name)
		case sheet.rows != nil:
			chosen = sheet
		}
	}
	if chosen.rows == nil {
		return chosen, ErrNoHeading
	}
	return chosen, nil
}

// survey finds the table's extent. It streams, so a sheet past the limits is never loaded.
func (s *worksheet) survey(isHeading func([]string) bool) error {
	rows, err := s.book.Rows(s.name)
	if err != nil {
		return err
	}
	defer rows.Close()
	for number := 1; rows.Next() && (s.rows != nil || number <= headingRows); number++ {
		texts, err := rows.Columns(unformatted)
		switch {
		case err != nil:
			return err
		case len(texts) == 0 || s.rows == nil && !isHeading(texts):
			continue
		case len(texts) > MaxColumns:
			return errTooManyColumns
		case len(s.rows) > MaxRows:
			return errTooManyRows
		}
		s.rows, s.width = append(s.rows, number), max(s.width, len(texts))
	}
	return rows.Error()
}

func (s worksheet) row(number int) (row Row, err error) {
	row = Row{number, make([]cell.Cell, s.width)}
	for i := range row.Cells {
		if row.Cells[i], err = s.cell(Letter(i) + strconv.Itoa(number)); err != nil {
			return row, fmt.Errorf("row %d, column %s: %w", number, Letter(i), err)
		}
	}
	return row, nil
}

// cell gives each of several merged cells their value.
func (s worksheet) cell(address string) (cell.Cell, error) {
	stored, valueErr := s.book.GetCellValue(s.name, address, unformatted)
	kind, kindErr := s.book.GetCellType(s.name, address)
	if err := cmp.Or(valueErr, kindErr); err != nil || kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber {
		return cell.Cell{Text: lineEnds.Replace(stored)}, err
	}
	if stored == "" {
		formula, err := s.book.GetCellFormula(s.name, address)
		if formula != "" {
			err = errors.New("its formula has no result; open the workbook in a spreadsheet, and save it")
		}
		return cell.Cell{}, err
	}
	number, numberErr := strconv.ParseFloat(stored, 64)
	shown, err := s.book.GetCellValue(s.name, address)
	return cell.Cell{Text: shown, Number: plainDecimals(number), Epoch: s.epoch}, cmp.Or(numberErr, err)
}

// plainDecimals drops the noise of binary fractions, as a spreadsheet does: it stores 19.99 as 19.989999999999998.
func plainDecimals(number float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', cell.SpreadsheetDigits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
