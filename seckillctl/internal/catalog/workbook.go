package catalog

import (
	"cmp"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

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

func writeWorkbook(out io.Writer, vouchers []*voucher, n cell.Notation) error {
	book := excelize.NewFile()
	defer book.Close()
	textStyle, err := book.NewStyle(&excelize.Style{NumFmt: textFormat})
	err = cmp.Or(err, book.SetColWidth(sheetName, "A", grid.Letter(len(columns)-1), columnWidth))
	for i, c := range columns {
		letter := grid.Letter(i)
		if c.style == asUsersText {
			err = cmp.Or(err, book.SetColStyle(sheetName, letter, textStyle))
		}
		err = cmp.Or(err, book.SetCellStr(sheetName, letter+"1", c.name))
		for row, v := range vouchers {
			err = cmp.Or(err, setCell(book, letter+strconv.Itoa(row+2), c.format(v, n), c.style))
		}
	}
	if err != nil {
		return err
	}
	return book.Write(out)
}

func setCell(book *excelize.File, address, value string, s style) error {
	switch {
	case value == "":
		return nil
	case s == asNumber && len(value) <= shownDigits && plainNumber.MatchString(value):
		return book.SetCellDefault(sheetName, address, value)
	case s == asUsersText && !readsBack(value):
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
