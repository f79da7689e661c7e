package catalog

import (
	"context"
	"slices"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/xslices"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
)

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
	if err := sheet.CheckWorkbook(out); err != nil && c.XLSX {
		return err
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
	rows, heading := rowsOf(chosen), xslices.Map(columns, func(c *column) sheet.Column { return sheet.Column{Name: c.name, Kind: c.style} })
	switch {
	case out.JSON:
		err = writeJSON(out, chosen)
	case c.XLSX:
		err = sheet.WriteWorkbook(out, heading, cellsOf(rows, cell.Notation{Zone: c.Zone.Location}))
	default:
		err = c.WriteCSV(out, heading, cellsOf(rows, cell.Notation{Zone: c.Zone.Location, Decimal: c.Decimal}))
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

func cellsOf(rows []*voucher, n cell.Notation) [][]string {
	return xslices.Map(rows, func(v *voucher) []string {
		return xslices.Map(columns, func(c *column) string { return c.format(v, n) })
	})
}
