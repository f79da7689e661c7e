package grid

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/seckill/seckill/seckillctl/internal/cell"
)

var (
	lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	// separatorLine tells Excel the separator. It is no row.
	separatorLine = regexp.MustCompile(`^"?(?i:sep)=(.)"?[,;\t]*\n`)
)

// readCSV takes the separator that makes a heading of some row.
func readCSV(text string, isHeading func([]string) bool) (Table, error) {
	text, separators := lineEnds.Replace(text), ",;\t|"
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		text, separators = text[len(match[0]):], match[1]
	}
	for _, separator := range separators {
		if table, err := readSeparated(text, separator, isHeading); !errors.Is(err, ErrNoHeading) {
			return table, err
		}
	}
	return Table{}, ErrNoHeading
}

func readSeparated(text string, separator rune, isHeading func([]string) bool) (table Table, err error) {
	rows := newCSVRows(text, separator)
	var headingFields int
	for range headingRows {
		// A title need not be valid CSV.
		number, texts, err := rows.next()
		if errors.Is(err, errLongRow) {
			return table, err
		}
		if err == nil && isHeading(texts) {
			table.Heading, headingFields = textRow(number, texts), len(texts)
			break
		}
	}
	if table.Heading.Number == 0 {
		return table, ErrNoHeading
	}
	for err = table.Heading.checkWidth(); err == nil; {
		var number int
		var texts []string
		if number, texts, err = rows.next(); err != nil {
			break
		}
		row := textRow(number, texts)
		if separator == ',' && len(texts) > headingFields {
			row.Surplus = headingFields
		}
		err = table.add(row)
	}
	if errors.Is(err, io.EOF) {
		return table, nil
	}
	return table, err
}

var errLongRow = fmt.Errorf("is longer than %d MiB, or has an unclosed quote", maxRowBytes>>20)

type csvRows struct {
	reader *csv.Reader
	// source gives each row its bytes, since package csv would keep a string for each of a line's million commas.
	source *io.LimitedReader
	last   int
	// breaks counts the line breaks within cells so far, by which lines and rows differ.
	breaks int
}

func newCSVRows(text string, separator rune) *csvRows {
	source := &io.LimitedReader{R: strings.NewReader(text)}
	reader := csv.NewReader(source)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t'
	reader.ReuseRecord = true
	return &csvRows{reader: reader, source: source}
}

func (r *csvRows) next() (number int, texts []string, err error) {
	r.source.N = maxRowBytes
	texts, err = r.reader.Read()
	if r.source.N == 0 {
		return 0, nil, fmt.Errorf("row %d %w", r.last+1, errLongRow)
	}
	if flaw, ok := errors.AsType[*csv.ParseError](err); ok {
		return 0, nil, fmt.Errorf(
			`row %d has a stray or unclosed quote; a cell that holds one is written "12"" pizza"`,
			flaw.StartLine-r.breaks)
	}
	if err != nil {
		return 0, nil, err
	}
	line, _ := r.reader.FieldPos(0)
	r.last = line - r.breaks
	for _, text := range texts {
		r.breaks += strings.Count(text, "\n")
	}
	return r.last, texts, nil
}

func textRow(number int, texts []string) Row {
	row := Row{Number: number}
	for i, text := range texts {
		if text != "" {
			row.set(min(i, MaxColumns), cell.Cell{Text: text})
		}
	}
	return row
}
