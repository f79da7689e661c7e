package grid

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"github.com/seckill/seckill/seckillctl/internal/cell"
)

// styleSheet is what a workbook's styles say about numbers.
type styleSheet struct {
	Codes []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Styles []struct {
		Format int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`
}

// formats shows numbers as their workbook does.
// Package excelize formats only its own cells, so each format gets one in a scratch book.
type formats struct {
	styles  styleSheet
	epoch   time.Time
	scratch *excelize.File
	byID    map[int]format
}

type format struct {
	shows   cell.Parts
	address string
}

const scratchSheet = "Sheet1"

func newFormats(styles styleSheet, from1904 bool) *formats {
	f := &formats{styles: styles, epoch: epoch1900, scratch: excelize.NewFile(), byID: map[int]format{}}
	if from1904 {
		f.epoch = epoch1904
		_ = f.scratch.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}) // a new book cannot fail
	}
	return f
}

func (f *formats) number(number float64, style int) (cell.Cell, error) {
	c := cell.Cell{Number: plainDecimals(number), Epoch: f.epoch}
	if style < 0 || style >= len(f.styles.Styles) || f.styles.Styles[style].Format == 0 {
		c.Text = c.Number
		return c, nil
	}
	found, err := f.format(f.styles.Styles[style].Format)
	if err == nil {
		err = f.scratch.SetCellDefault(scratchSheet, found.address, c.Number)
	}
	if err == nil {
		c.Text, err = f.scratch.GetCellValue(scratchSheet, found.address)
	}
	c.Shows = found.shows
	return c, err
}

// date reads a time that is stored as text, as strict workbooks do.
func (f *formats) date(text string, style int) (cell.Cell, error) {
	for layout, shows := range map[string]cell.Parts{
		"2006-01-02T15:04:05": cell.Date, time.DateOnly: cell.Date, time.TimeOnly: cell.Hours,
	} {
		t, err := time.Parse(layout, strings.TrimSuffix(text, "Z"))
		if err != nil {
			continue
		}
		if shows == cell.Hours {
			t = f.epoch.Add(t.Sub(t.Truncate(24 * time.Hour)))
		}
		c, err := f.number(float64(t.UnixMilli()-f.epoch.UnixMilli())/float64(24*time.Hour.Milliseconds()), style)
		c.Shows |= shows
		return c, err
	}
	return cell.Cell{}, fmt.Errorf("%.40q is no date", text)
}

func (f *formats) format(id int) (format, error) {
	if found, known := f.byID[id]; known {
		return found, nil
	}
	made := format{shows: builtInParts(id), address: "A" + strconv.Itoa(len(f.byID)+1)}
	style := excelize.Style{NumFmt: id}
	for _, custom := range f.styles.Codes {
		if custom.ID == id && custom.Code != "" {
			made.shows, style = partsOf(custom.Code), excelize.Style{CustomNumFmt: &custom.Code}
		}
	}
	styleID, err := f.scratch.NewStyle(&style)
	f.byID[id] = made
	return made, cmp.Or(err, f.scratch.SetCellStyle(scratchSheet, made.address, made.address, styleID))
}

// builtInParts follows the table of ECMA-376, 18.8.30. The formats from 27 on are East Asia's and Thailand's.
func builtInParts(id int) cell.Parts {
	switch {
	case id == 9 || id == 10 || id == 67 || id == 68:
		return cell.Percent
	case id == 18 || id == 20 || id == 32 || id == 75:
		return cell.Hours
	case id == 19 || id == 21 || id == 33 || id == 76:
		return cell.Hours | cell.Seconds
	case id == 22 || id == 77:
		return cell.Date | cell.Hours
	case id == 45 || id == 47 || id == 78 || id == 80:
		return cell.Seconds
	case id == 46 || id == 79:
		return cell.Hours | cell.Seconds | cell.Elapsed
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 81:
		return cell.Date
	}
	return 0
}

func partsOf(code string) (parts cell.Parts) {
	parser, hasM := nfp.NumberFormatParser(), false
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypePercent:
				parts |= cell.Percent
			case nfp.TokenTypeElapsedDateTimes:
				parts |= cell.Hours | cell.Elapsed
			case nfp.TokenTypeDateTimes:
				letter := strings.ToLower(token.TValue)[0]
				parts, hasM = parts|partByLetter[letter], hasM || letter == 'm'
			}
		}
	}
	if hasM && parts&(cell.Hours|cell.Seconds) == 0 { // beside those, it is minutes
		parts |= cell.Date
	}
	return parts
}

var partByLetter = map[byte]cell.Parts{'y': cell.Date, 'd': cell.Date, 'h': cell.Hours, 's': cell.Seconds}

// plainDecimals drops the noise of binary fractions, as a spreadsheet does: it stores 19.99 as 19.989999999999998.
func plainDecimals(number float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', cell.SpreadsheetDigits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
