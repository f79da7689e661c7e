package grid_test

import (
	"archive/zip"
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

func read(source grid.Source, content string) (grid.Table, error) {
	return source.Read(strings.NewReader(content), func(texts []string) bool { return slices.Contains(texts, "ref") })
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("ref\ttitle\r\na\tCafé\r\n")
	require.NoError(t, err)
	for content, number := range map[string]int{
		"\ufeffref,title\r\na,Café\r\n": 2, "sep=;\nref;title\na;Café": 2, "ref, title\ra, \"Café\"\r": 2, utf16: 2,
		"\"Two\nlines\"\nOur \"best\", ever\n\nref;title;;\n;;;\na;Café;;\n\n": 6,
	} {
		table, err := read(grid.Source{}, content)
		require.NoError(t, err, content)
		assert.Equal(t, []grid.Row{{Number: number, Cells: []cell.Cell{{Text: "a"}, {Text: "Café"}}}}, table.Rows, content)
	}

	var windows grid.Source
	require.NoError(t, windows.Encoding.UnmarshalText([]byte("windows-1252")))
	table, err := read(windows, "ref\nCaf\xe9")
	require.NoError(t, err)
	assert.Equal(t, "Café", table.Rows[0].Cell(0).Text)
}

func TestRefusalsNameTheCause(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	for _, name := range []string{"a", "b"} {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: grid.MaxUnpackedBytes/2 + 1})
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	for want, content := range map[string]string{
		"give its --encoding":     "ref\nCaf\xe9",
		"row 3 has a stray":       "ref\n\"a\nb\"\n\"c\nd\n",
		"is a heading":            "",
		"larger than 32 MiB":      strings.Repeat("a", grid.MaxBytes+1),
		"unpacks to more than 64": bomb.String(),
		"more than 50000 rows":    "ref\n" + strings.Repeat("a\n", grid.MaxRows+1),
		"more than 100 columns":   "ref\n" + strings.Repeat("a,", grid.MaxColumns+1),
		"damaged":                 "PK\x03\x04",
		"xls workbook":            "\xd0\xcf\x11\xe0",
	} {
		_, err := read(grid.Source{}, content)
		assert.ErrorContains(t, err, want)
	}
}

func saved(t *testing.T, book *excelize.File) string {
	t.Helper()
	content, err := book.WriteToBuffer()
	require.NoError(t, err)
	return content.String()
}

func TestAWorkbooksNumbersAndDates(t *testing.T) {
	for serial, from1904 := range map[string]bool{"47798.833333333336": false, "46336.833333333336": true} {
		book := excelize.NewFile()
		require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
		require.NoError(t, book.SetCellStr("Sheet1", "A1", "Our season"))
		require.NoError(t, book.SetSheetRow("Sheet1", "A3", &[]string{"ref", "price", "begin"}))
		for address, number := range map[string]string{"A5": "7", "B5": "1.2339999999999999", "C5": serial, "A6": "8"} {
			require.NoError(t, book.SetCellDefault("Sheet1", address, number))
		}
		padded, err := book.NewStyle(&excelize.Style{CustomNumFmt: new("000")})
		require.NoError(t, err)
		require.NoError(t, book.SetCellStyle("Sheet1", "A5", "A5", padded))
		dated, err := book.NewStyle(&excelize.Style{NumFmt: 22})
		require.NoError(t, err)
		require.NoError(t, book.SetCellStyle("Sheet1", "C5", "C5", dated))
		require.NoError(t, book.MergeCell("Sheet1", "C5", "C6"))

		table, err := read(grid.Source{}, saved(t, book))
		require.NoError(t, err)
		require.Len(t, table.Rows, 2)
		assert.Equal(t, 5, table.Rows[0].Number)
		assert.Equal(t, "007", table.Rows[0].Cell(0).Text)
		n := cell.Notation{Currency: "KWD", Zone: time.UTC, Decimal: "comma"}
		price, err := cell.Money(table.Rows[0].Cell(1), n)
		require.NoError(t, err)
		assert.EqualValues(t, 1234, price)
		for _, row := range table.Rows {
			begin, err := cell.Begin(row.Cell(2), n)
			require.NoError(t, err)
			assert.Equal(t, "2030-11-11T20:00:00Z", cell.FormatTime(begin, n))
		}
	}
}

func TestChoosingASheet(t *testing.T) {
	book := excelize.NewFile()
	for _, name := range []string{"Spring", "Autumn"} {
		_, err := book.NewSheet(name)
		require.NoError(t, err)
		require.NoError(t, book.SetSheetCol(name, "A1", &[]string{"ref", name}))
	}
	_, err := read(grid.Source{}, saved(t, book))
	assert.ErrorContains(t, err, `"Spring" and "Autumn" both have a heading`)
	_, err = read(grid.Source{Sheet: "Winter"}, saved(t, book))
	assert.ErrorContains(t, err, `no sheet "Winter"`)

	require.NoError(t, book.SetSheetVisible("Spring", false))
	for asked, want := range map[string]string{"": "Autumn", "spring": "Spring"} {
		table, err := read(grid.Source{Sheet: asked}, saved(t, book))
		require.NoError(t, err)
		assert.Equal(t, want, table.Rows[0].Cell(0).Text)
	}
}
