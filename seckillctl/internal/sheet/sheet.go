// Package sheet writes CSV that a spreadsheet opens without running or changing any of it.
package sheet

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/output"
)

const byteOrderMark = "\ufeff"

// Separator stands between two cells.
type Separator rune

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Separator) UnmarshalText(text []byte) error {
	switch strings.ToLower(strings.Trim(string(text), " ")) {
	case "comma", ",":
		*s = ','
	case "semicolon", ";":
		*s = ';'
	case "tab", "\t", `\t`:
		*s = '\t'
	default:
		return fmt.Errorf("%q is not one of comma, semicolon, tab", text)
	}
	return nil
}

// Format is embedded by a command that exports.
type Format struct {
	Separator Separator `default:"comma" help:"Between cells: comma, semicolon or tab."`
	BOM       bool      `help:"Begin with a byte order mark, which Excel needs to show text such as Chinese."`
}

// Writer holds the heading back until Flush, or until rows follow, so an export that is refused writes nothing.
type Writer struct {
	buffer *bufio.Writer
	table  *csv.Writer
	// hiddenFormula would begin a cell in a spreadsheet that splits lines at another separator.
	hiddenFormula *regexp.Regexp
}

// NewWriter begins a sheet.
func (f Format) NewWriter(out io.Writer, heading ...string) *Writer {
	buffer := bufio.NewWriter(out)
	others := strings.ReplaceAll(",;", string(f.Separator), "")
	w := &Writer{buffer, csv.NewWriter(buffer), regexp.MustCompile(`([` + others + `])([\s"]*[-=+@])`)}
	w.table.Comma = rune(f.Separator)
	if f.BOM {
		_, _ = buffer.WriteString(byteOrderMark) // Flush reports any error
	}
	_ = w.Row(heading...)
	return w
}

// Row writes cells as they are. Pass users' text and long ids through Text.
func (w *Writer) Row(cells ...string) error { return w.table.Write(cells) }

// Flush ends the sheet.
func (w *Writer) Flush() error {
	w.table.Flush()
	return cmp.Or(w.table.Error(), w.buffer.Flush())
}

// Text keeps a spreadsheet from reading a cell as anything but text. Without
// the apostrophe it would round an id to 15 digits, make 7 of 007, and run =1+1.
func (w *Writer) Text(cell string) string {
	if cell == "" {
		return ""
	}
	return "'" + w.hiddenFormula.ReplaceAllString(output.Text(cell), "$1'$2")
}

// UTC writes a time, or nothing if it is unset.
func UTC(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format(time.RFC3339)
}
