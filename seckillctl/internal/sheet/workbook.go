package sheet

import (
	"cmp"
	"errors"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/term"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

const (
	sheetName   = "Sheet1"
	columnWidth = 22
	textFormat  = 49 // Excel's number for "@", under which an edited 007 stays 007
)

// notForXML matches what a workbook's XML cannot hold, or would read as an escape of its own.
var notForXML = regexp.MustCompile(`[\x{fffe}\x{ffff}]|_x[[:xdigit:]]{4}`)

// CheckWorkbook refuses to write one where text is expected.
func CheckWorkbook(out output.Printer) error {
	if out.JSON || term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("--xlsx writes a workbook, not text: leave out --json, and add > FILE.xlsx")
	}
	return nil
}

// WriteWorkbook writes rows as an xlsx file.
func WriteWorkbook(out io.Writer, columns []Column, rows [][]string) error {
	book := excelize.NewFile()
	defer book.Close()
	textStyle, err := book.NewStyle(&excelize.Style{NumFmt: textFormat})
	err = cmp.Or(err, book.SetColWidth(sheetName, "A", grid.Letter(len(columns)-1), columnWidth))
	for i, c := range columns {
		letter := grid.Letter(i)
		if c.Kind == UsersText {
			err = cmp.Or(err, book.SetColStyle(sheetName, letter, textStyle))
		}
		err = cmp.Or(err, book.SetCellStr(sheetName, letter+"1", c.Name))
		for row, cells := range rows {
			err = cmp.Or(err, setCell(book, letter+strconv.Itoa(row+2), cells[i], c.Kind))
		}
	}
	if err != nil {
		return err
	}
	return book.Write(out)
}

func setCell(book *excelize.File, address, value string, kind Kind) error {
	switch {
	case value == "":
		return nil
	case kind == Number && len(value) <= shownDigits && plainNumber.MatchString(value):
		return book.SetCellDefault(sheetName, address, value)
	case kind == UsersText && !readsBack(value):
		value = "'" + notForXML.ReplaceAllStringFunc(output.Text(cell.Escape(value)), cell.EscapeFirst)
	}
	return book.SetCellStr(sheetName, address, value)
}

// readsBack reports whether text needs no apostrophe. In a workbook most needs none, since a cell of text is never run.
func readsBack(text string) bool {
	read, _ := cell.Text(cell.Cell{Text: text}, cell.Notation{})
	oneLine := strings.ReplaceAll(text, "\n", "")
	return read == text && output.Text(oneLine) == oneLine && !notForXML.MatchString(text)
}
