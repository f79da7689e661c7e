package money

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/xslices"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// day is a date in the statement's zone.
type day struct{ time.Time }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *day) UnmarshalText(text []byte) (err error) {
	if d.Time, err = time.Parse("2006-1-2", strings.TrimSpace(string(text))); err != nil {
		return fmt.Errorf("%q is not a date such as 2030-11-30", text)
	}
	return nil
}

// Statement prints what was paid, refunded and redeemed in a period.
type Statement struct {
	Shop    int64            `placeholder:"ID" help:"Only this shop's vouchers. A shop's key needs none."`
	From    day              `required:"" placeholder:"DATE" help:"The first day, such as 2030-11-01."`
	Through day              `required:"" aliases:"to" placeholder:"DATE" help:"The last day."`
	Zone    cell.Zone        `default:"local" help:"Where the days begin: Europe/Berlin, +08:00, UTC or local."`
	CSV     bool             `name:"csv" xor:"file" help:"Write CSV."`
	XLSX    bool             `name:"xlsx" xor:"file" help:"Write an xlsx workbook."`
	Decimal cell.DecimalMark `enum:"point,comma" default:"point" help:"In a CSV file's amounts: point or comma."`
	Sheet   sheet.Format     `embed:""`

	output.Format
	target.Deployment `group:"Deployment"`
}

var statementColumns = []sheet.Column{
	{Name: "voucher_id", Kind: sheet.Number}, {Name: "shop_id", Kind: sheet.Number}, {Name: "title", Kind: sheet.UsersText},
	{Name: "currency"},
	{Name: "paid", Kind: sheet.Number}, {Name: "paid_units", Kind: sheet.Number},
	{Name: "refunded", Kind: sheet.Number}, {Name: "refunded_units", Kind: sheet.Number},
	{Name: "redeemed", Kind: sheet.Number}, {Name: "redeemed_units", Kind: sheet.Number},
	{Name: "begin"}, {Name: "end"}, {Name: "final"},
}

// Run writes the statement, with amounts in each currency's own units.
func (c *Statement) Run(ctx context.Context, orders orderv1.OrderServiceClient, out output.Printer) error {
	if c.Through.Before(c.From.Time) {
		return errors.New("--through must not be before --from")
	}
	if err := sheet.CheckWorkbook(out); err != nil && c.XLSX {
		return err
	}
	begin, end := input.StartOfDay(c.From.Time, c.Zone.Location), input.StartOfDay(c.Through.AddDate(0, 0, 1), c.Zone.Location)
	ctx, cancel := context.WithTimeout(ctx, protocol.LongCall)
	defer cancel()
	reply, err := orders.GetStatement(ctx, &orderv1.GetStatementRequest{
		ShopId: c.Shop, BeginTime: timestamppb.New(begin), EndTime: timestamppb.New(end),
	})
	if err != nil {
		return err
	}
	if !reply.GetFinal() {
		output.Warn("this period is not over, so its figures can still change")
	}
	period := []string{begin.Format(time.RFC3339), end.Format(time.RFC3339), cell.FormatBool(reply.GetFinal(), cell.Notation{})}
	rows := xslices.Map(reply.GetLines(), func(l *orderv1.StatementLine) []string { return append(c.cellsOf(l), period...) })
	switch {
	case c.XLSX:
		return sheet.WriteWorkbook(out, statementColumns, rows)
	case c.CSV && !out.JSON:
		return c.Sheet.WriteCSV(out, statementColumns, rows)
	}
	table := output.Table{{"VOUCHER", "SHOP", "TITLE", "CURRENCY", "PAID", "UNITS", "REFUNDED", "UNITS", "REDEEMED", "UNITS"}}
	for _, row := range rows {
		table.Row(row[:len(table[0])]...)
	}
	return out.Print(reply, fmt.Sprintf("From %s until %s\n\n%s", period[0], period[1], table.String()))
}

func (c *Statement) cellsOf(l *orderv1.StatementLine) []string {
	n := cell.Notation{Currency: l.GetCurrency()}
	if c.CSV {
		n.Decimal = c.Decimal
	}
	amount := func(minor int64) string {
		if minor < 0 {
			return "-" + cell.FormatMoney(-minor, n)
		}
		return cell.FormatMoney(minor, n)
	}
	return []string{
		output.Int(l.GetVoucherId()), output.Int(l.GetShopId()), l.GetTitle(), l.GetCurrency(),
		amount(l.GetPaidAmount()), output.Int(l.GetPaidQuantity()), amount(l.GetRefundedAmount()), output.Int(l.GetRefundedQuantity()),
		amount(l.GetRedeemedAmount()), output.Int(l.GetRedeemedQuantity()),
	}
}
