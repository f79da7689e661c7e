// Package audit is the `seckillctl audit` command.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/protocol"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Command audits one voucher, and fails if a promise is broken.
type Command struct {
	ID      input.ID `arg:"" name:"voucher" optional:"" help:"The voucher's id."`
	Voucher input.ID `placeholder:"ID" help:"The same, as rush and order export take it."`

	output.Format
	target.Deployment `group:"Deployment"`
}

// Validate checks that one voucher is named.
func (c *Command) Validate() error {
	if (c.ID == 0) == (c.Voucher == 0) {
		return errors.New("give one voucher's id, as in `seckillctl audit 1`")
	}
	return nil
}

// Run prints the audit.
func (c *Command) Run(ctx context.Context, orders orderv1.OrderServiceClient, out output.Printer) error {
	audit, err := Fetch(ctx, orders, int64(cmp.Or(c.ID, c.Voucher)))
	if err != nil {
		return err
	}
	if err := out.Print(audit, Describe(audit)); err != nil {
		return err
	}
	return Verdict(audit)
}

// Fetch has order-svc audit a voucher.
func Fetch(ctx context.Context, orders orderv1.OrderServiceClient, voucherID int64) (*orderv1.Audit, error) {
	ctx, cancel := context.WithTimeout(ctx, protocol.LongCall)
	defer cancel()
	reply, err := orders.AuditVoucher(ctx, &orderv1.AuditVoucherRequest{VoucherId: voucherID})
	return reply.GetAudit(), err
}

// Verdict returns an error if the audit found a discrepancy.
func Verdict(audit *orderv1.Audit) error {
	if audit.GetConsistent() {
		return nil
	}
	return fmt.Errorf("voucher %d failed its audit", audit.GetVoucherId())
}

// Describe writes an audit for people.
func Describe(audit *orderv1.Audit) string {
	text := fmt.Sprintf("Audit of voucher %d: consistent\n", audit.GetVoucherId())
	if !audit.GetConsistent() {
		text = fmt.Sprintf("Audit of voucher %d: NOT CONSISTENT\n", audit.GetVoucherId())
	}
	text += output.Table{
		{"", "Total stock", output.Int(audit.GetTotalStock())},
		{"", "On sale", output.Int(audit.GetRemainingStock())},
		{"", "Live orders", withUnits(audit.GetLiveOrders(), audit.GetLiveUnits())},
		{"", "Cancelled or refunded", output.Int(audit.GetDeadOrders())},
		{"", "Refunded, off sale", withUnits(audit.GetConsumedOrders(), audit.GetConsumedUnits())},
		{"", "In transit", output.Int(InTransit(audit))},
		{"", "Paid", output.Money(audit.GetPaidAmount(), "")},
		{"", "Of that, refunded", output.Money(audit.GetRefundedAmount(), "")},
		{"", "Refunds due", output.Int(audit.GetDueRefunds())},
		{"", "Unmatched payments", output.Int(audit.GetUnmatchedPayments())},
		{"", "Discrepancies", output.Int(audit.GetDiscrepancyCount())},
	}.String()

	if len(audit.GetVariants()) > 0 {
		table := output.Table{{"ID", "TOTAL", "ON SALE", "LIVE", "OFF SALE", "VARIANT"}}
		for _, v := range audit.GetVariants() {
			table.Row(output.Int(v.GetVariantId()), output.Int(v.GetTotalStock()), output.Int(v.GetRemainingStock()),
				output.Int(v.GetLiveUnits()), output.Int(v.GetConsumedUnits()), v.GetName())
		}
		text += "\n" + table.String()
	}
	if len(audit.GetAdjustments()) > 0 {
		table := output.Table{{"ADJUSTED", "UNITS", "REQUEST ID"}}
		for _, a := range audit.GetAdjustments() {
			units := fmt.Sprintf("%+d", a.GetDelta())
			if a.GetVariantId() != 0 {
				units += fmt.Sprint(" of variant ", a.GetVariantId())
			}
			table.Row(output.Time(a.GetCreateTime()), units, a.GetRequestId())
		}
		text += "\n" + table.String()
	}
	if len(audit.GetDiscrepancies()) > 0 {
		table := output.Table{{"DISCREPANCY", "DETAIL"}}
		for _, d := range audit.GetDiscrepancies() {
			table.Row(output.Enum(d.GetKind()), d.GetDetail())
		}
		text += "\n" + table.String()
	}
	return text
}

func withUnits(orders, units int64) string {
	if units <= orders {
		return output.Int(orders)
	}
	return fmt.Sprintf("%d, of %d units", orders, units)
}

// InTransit counts the units that are on their way between stock and an order.
func InTransit(audit *orderv1.Audit) int64 {
	return audit.GetPendingOrders() + audit.GetPendingRestores()
}
