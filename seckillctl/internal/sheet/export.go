package sheet

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/output"
)

// Export writes a list as a sheet or, with --json, as one message a line.
type Export struct {
	*Writer
	out   output.Printer
	Count int
}

// NewExport begins an export.
func (f Format) NewExport(out output.Printer, heading ...string) *Export {
	return &Export{Writer: f.NewWriter(out, heading...), out: out}
}

// Add writes an item, or its cells.
func (e *Export) Add(item proto.Message, cells ...string) error {
	e.Count++
	if e.out.JSON {
		return e.out.Print(item, "")
	}
	return e.Row(cells...)
}

// End finishes the export, unless a failure has cut it short.
func (e *Export) End(failure error) error {
	if failure == nil && !e.out.JSON {
		failure = e.Flush()
	}
	if failure != nil {
		return fmt.Errorf("the export is incomplete: %w", failure)
	}
	return nil
}
