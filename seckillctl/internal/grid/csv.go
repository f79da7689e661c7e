package grid

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/seckill/seckill/internal/wire"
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
	rows := csvRows{reader: csv.NewReader(strings.NewReader(text))}
	rows.reader.Comma, rows.reader.FieldsPerRecord, rows.reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for range headingRows {
		// A title need not be valid CSV.
		if number, texts, err := rows.next(); err == nil && isHeading(texts) {
			table.Heading = textRow(number, texts)
			break
		}
	}
	if table.Heading.Number == 0 {
		return table, ErrNoHeading
	}
	for {
		number, texts, err := rows.next()
		if errors.Is(err, io.EOF) {
			return table, nil
		}
		if err == nil {
			err = table.add(textRow(number, texts))
		}
		if err != nil {
			return table, err
		}
	}
}

type csvRows struct {
	reader *csv.Reader
	// breaks counts the line breaks within cells so far, by which lines and rows differ.
	breaks int
}

func (r *csvRows) next() (number int, texts []string, err error) {
	texts, err = r.reader.Read()
	if flaw, ok := errors.AsType[*csv.ParseError](err); ok {
		return 0, nil, fmt.Errorf(`row %d has a stray or unclosed quote; a cell that holds one is written "12"" pizza"`, flaw.StartLine-r.breaks)
	}
	if err != nil {
		return 0, nil, err
	}
	line, _ := r.reader.FieldPos(0)
	number = line - r.breaks
	for len(texts) > 0 && texts[len(texts)-1] == "" {
		texts = texts[:len(texts)-1]
	}
	if len(texts) > MaxColumns {
		return 0, nil, errTooManyColumns
	}
	for _, text := range texts {
		r.breaks += strings.Count(text, "\n")
	}
	return number, texts, nil
}

func textRow(number int, texts []string) Row {
	return Row{number, wire.Each(texts, func(text string) cell.Cell { return cell.Cell{Text: text} })}
}
