package catalog

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"

	"golang.org/x/term"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/xslices"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
)

// shownDigits is how long a number can be before a spreadsheet shows it, and saves it to CSV, as 1.23457E+11.
const shownDigits = 11

var plainNumber = regexp.MustCompile(`^[\d.,]+$`)

// Export writes vouchers as a sheet that Import reads.
type Export struct {
	Shop    int64                              `placeholder:"ID" help:"Only this shop's vouchers."`
	State   input.Enum[voucherv1.VoucherState] `placeholder:"STATE" help:"Only those in this state, such as not-started or on-sale."`
	Zone    cell.Zone                          `default:"UTC" help:"Write times with this zone's offset: Europe/Berlin, +08:00 or local."`
	Decimal cell.DecimalMark                   `enum:"point,comma" default:"point" help:"In a CSV file's amounts: point or comma."`
	XLSX    bool                               `name:"xlsx" help:"Write an xlsx workbook, not CSV."`
	sheet.Format
}

// Run writes the vouchers, oldest first.
func (c *Export) Run(ctx context.Context, vouchers service, out output.Printer) error {
	if c.XLSX && (out.JSON || term.IsTerminal(int(os.Stdout.Fd()))) {
		return errors.New("--xlsx writes a workbook, not text: leave out --json, and add > vouchers.xlsx")
	}
	existing, err := listStored(ctx, vouchers)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(existing.oldestFirst, func(v *voucher) bool {
		return c.Shop != 0 && v.GetShopId() != c.Shop || c.State.Value != 0 && v.GetState() != c.State.Value
	})
	for _, v := range chosen {
		// Without an id, a row can be copied for a new sale, or imported into another deployment.
		if !out.JSON && existing.isNamedByRef(v) {
			v.Id = 0
		}
	}
	rows := rowsOf(chosen)
	switch {
	case out.JSON:
		err = writeJSON(out, chosen)
	case c.XLSX:
		err = writeWorkbook(out, rows, cell.Notation{Zone: c.Zone.Location})
	default:
		err = c.writeCSV(out, rows)
	}
	if err != nil {
		return err
	}
	if len(rows) > grid.MaxRows {
		output.Warn("an import takes %d rows at most; narrow the export with --shop or --state", grid.MaxRows)
	}
	output.Note("Vouchers exported: %d", len(chosen))
	return nil
}

func writeJSON(out output.Printer, vouchers []*voucher) error {
	for _, v := range vouchers {
		if err := out.Print(v, ""); err != nil {
			return err
		}
	}
	return nil
}

func (c *Export) writeCSV(out io.Writer, vouchers []*voucher) error {
	table, notation := c.NewWriter(out, columnNames()...), cell.Notation{Zone: c.Zone.Location, Decimal: c.Decimal}
	for _, v := range vouchers {
		if err := table.Row(xslices.Map(columns, func(c *column) string {
			value := c.format(v, notation)
			if c.style == asUsersText ||
				c.style == asNumber && len(value) > shownDigits && plainNumber.MatchString(value) {
				return table.Text(cell.Escape(value))
			}
			return value
		})...); err != nil {
			return err
		}
	}
	return table.Flush()
}
