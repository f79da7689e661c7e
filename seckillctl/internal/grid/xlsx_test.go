package grid_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

var euros = cell.Notation{Currency: "EUR", Zone: time.UTC}

// withRows saves book with a heading, and under it rows of XML such as other programs write.
func withRows(t *testing.T, book *excelize.File, rows string) string {
	t.Helper()
	const part = "xl/worksheets/sheet1.xml"
	book.Sheet.Delete(part)
	book.Pkg.Store(part, []byte(`<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>
		<row><c t="inlineStr"><is><t>ref</t></is></c></row>`+rows+`</sheetData></worksheet>`))
	return saved(t, book)
}

// lastCell returns the last cell of a workbook's table.
func lastCell(t *testing.T, content string) cell.Cell {
	t.Helper()
	table, err := read(grid.Source{}, content)
	require.NoError(t, err)
	require.NotEmpty(t, table.Rows)
	cells := table.Rows[len(table.Rows)-1].Cells
	return cells[len(cells)-1]
}

func TestAFormulaCountsOnlyOnceCalculated(t *testing.T) {
	const (
		calculated = `<calcPr calcId="191029"/>`
		onLoad     = `<calcPr calcId="124519" fullCalcOnLoad="1"/>`
	)
	formula := func(settings, cells string) cell.Cell {
		book := excelize.NewFile()
		book.WorkBook = nil
		book.Pkg.Store("xl/workbook.xml", []byte(`<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"
			xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
			<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets>`+settings+`</workbook>`))
		return lastCell(t, withRows(t, book, "<row>"+cells+"</row>"))
	}
	for name, stored := range map[string]struct{ settings, cells string }{
		"a placeholder":           {onLoad, `<c><f>H2*0.8</f><v>0</v></c>`},
		"an old result":           {onLoad, `<c><f>H2*0.8</f><v>5</v></c>`},
		"an empty placeholder":    {onLoad, `<c t="str"><f>H2*0.8</f><v></v></c>`},
		"a shared formula":        {onLoad, `<c><f t="shared" si="0"/><v>0</v></c>`},
		"the rest of an array":    {onLoad, `<c><f t="array" ref="A2:B2">H2:I2*0.8</f><v>0</v></c><c><v>0</v></c>`},
		"an empty result":         {calculated, `<c><f>H2*0.8</f><v/></c>`},
		"no result":               {calculated, `<c t="str"><f>H2*0.8</f></c>`},
		"calculated by hand only": {`<calcPr calcMode="manual" calcOnSave="0"/>`, `<c><f>H2*0.8</f><v>0</v></c>`},
		"an unfinished one":       {`<calcPr calcCompleted="0"/>`, `<c><f>H2*0.8</f><v>0</v></c>`},
		"no sign of calculation":  {"", `<c><f>H2*0.8</f><v>0.0</v></c>`},
	} {
		t.Run(name, func(t *testing.T) {
			c := formula(stored.settings, stored.cells)
			assert.False(t, c.Empty())
			_, err := cell.Money(c, euros)
			assert.ErrorContains(t, err, "no spreadsheet has calculated")
			_, err = cell.Text(c, euros)
			assert.ErrorContains(t, err, "no spreadsheet has calculated")
		})
	}
	for result, want := range map[string]int64{"0": 0, "15.2": 1520} {
		got, err := cell.Money(formula(calculated, `<c><f>H2*0.8</f><v>`+result+`</v></c>`), euros)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	assert.Equal(t, "a", formula(calculated, `<c t="str"><f>"a"</f><v>a</v></c><c t="str"><f>""</f><v></v></c>`).Text)
}

// formatted returns a number as it is read from a workbook. format is a code, or the number of a built-in one.
func formatted[F string | int](t *testing.T, number string, format F) cell.Cell {
	t.Helper()
	var style excelize.Style
	switch format := any(format).(type) {
	case string:
		style.CustomNumFmt = &format
	case int:
		style.NumFmt = format
	}
	book := excelize.NewFile()
	id, err := book.NewStyle(&style)
	require.NoError(t, err)
	return lastCell(t, withRows(t, book, fmt.Sprintf(`<row><c s="%d"><v>%s</v></c></row>`, id, number)))
}

func TestANumberMustBeWhatItsColumnHolds(t *testing.T) {
	stored := func(xml string) cell.Cell { return lastCell(t, withRows(t, excelize.NewFile(), "<row>"+xml+"</row>")) }
	for want, cells := range map[string][]cell.Cell{
		"a date or a time": {
			formatted(t, "46154", 16), formatted(t, "46154", `dd/\ mmm`), formatted(t, "46154", 58), formatted(t, "1", 46),
			stored(`<c t="d"><v>2026-05-12T00:00:00</v></c>`),
		},
		"a percentage":      {formatted(t, "0.5", 9), formatted(t, "1", `0.0\ %`), {Text: "50%"}},
		"a formula's error": {stored(`<c t="e"><f>A1</f><v>#YOK</v></c>`)},
		`"TRUE" is not`:     {stored(`<c t="b"><v>1</v></c>`)},
	} {
		for _, c := range cells {
			_, err := cell.Money(c, euros)
			assert.ErrorContains(t, err, want, c)
			_, err = cell.Whole[int64](c, euros)
			assert.ErrorContains(t, err, want, c)
		}
	}
	_, err := cell.Text(formatted(t, "46154", 16), euros)
	assert.ErrorContains(t, err, "a date or a time")

	for _, format := range []string{
		`#,##0.00\ [$€-407]`, `_-* #,##0.00\ "€"_-;\-* #,##0.00\ "€"_-;_-* "-"??\ "€"_-;_-@_-`, `[Red]0`, `# ?/?`,
	} {
		for number, want := range map[string]int64{"1250.5": 125050, "0": 0} {
			got, err := cell.Money(formatted(t, number, format), euros)
			assert.NoError(t, err, format)
			assert.Equal(t, want, got, format)
		}
	}
	_, err = cell.Money(formatted(t, "5", `"$"0.00`), euros)
	assert.ErrorContains(t, err, "not in this voucher's currency")
}

func TestATimeMustBeADateInTheWorkbook(t *testing.T) {
	for want, c := range map[string]cell.Cell{
		"format the cell as a date": formatted(t, "47798", 0),
		"has no date":               formatted(t, "1", 46),
		"is in 1930":                formatted(t, "11287.5", 22),
	} {
		_, err := cell.Begin(c, euros)
		assert.ErrorContains(t, err, want)
	}
	_, err := cell.End(formatted(t, "47798", 14), euros)
	assert.ErrorContains(t, err, "no time of day")
	got, err := cell.End(formatted(t, "47798", `yyyy"年"m"月"d"日"h"时"`), euros)
	require.NoError(t, err)
	assert.Equal(t, "2030-11-11T00:00:00Z", cell.FormatTime(got, euros))
}

func TestADurationMustShowItsHoursAndSeconds(t *testing.T) {
	for _, c := range []cell.Cell{
		formatted(t, "0.625", 20), formatted(t, "0.0625", 45), formatted(t, "1.5", 21), formatted(t, "47798.5", 22),
	} {
		_, err := cell.Duration(c, euros)
		assert.ErrorContains(t, err, "with its unit", c)
	}
	for want, c := range map[time.Duration]cell.Cell{
		15 * time.Minute: formatted(t, "1.0416666666666666E-2", 21), 36 * time.Hour: formatted(t, "1.5", 46),
	} {
		got, err := cell.Duration(c, euros)
		require.NoError(t, err)
		assert.Equal(t, want, got.AsDuration())
	}
}

func TestTextInAWorkbook(t *testing.T) {
	const runs = `<row><c t="inlineStr"><is><r><t>One_x000D_&#10;</t></r><r><t>two_x005F_x0041_</t></r><rPh><t>x</t></rPh></is></c></row>`
	assert.Equal(t, "One\ntwo_x0041_", lastCell(t, withRows(t, excelize.NewFile(), runs)).Text)
	for _, rows := range []string{
		`<row><c><v>1</v></c></row><row><c`, `<row><c t="s"><v>7</v></c></row>`, `<row r="1"><c><v>1</v></c></row>`,
	} {
		_, err := read(grid.Source{}, withRows(t, excelize.NewFile(), rows))
		assert.ErrorContains(t, err, "damaged", rows)
	}
}

func TestASmallTableInAWideFileCostsLittleMemory(t *testing.T) {
	var rows strings.Builder
	for number := 2; number < 102; number++ {
		fmt.Fprintf(&rows, `<row r="%d"><c r="A%[1]d"><v>1</v></c><c r="XFD%[1]d" s="0"/></row>`, number)
	}
	styled, commas := withRows(t, excelize.NewFile(), rows.String()), "ref\n"+strings.Repeat(",", 8<<20)
	allocated := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.TotalAlloc
	}

	before := allocated()
	table, err := read(grid.Source{}, styled)
	require.NoError(t, err)
	assert.Len(t, table.Rows, 100)
	assert.Less(t, allocated()-before, uint64(32<<20))

	before = allocated()
	_, err = read(grid.Source{}, commas)
	assert.ErrorContains(t, err, "row 2 is longer than")
	assert.Less(t, allocated()-before, uint64(256<<20))
}
