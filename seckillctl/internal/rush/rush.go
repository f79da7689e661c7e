// Package rush is the `seckillctl rush` command: the rehearsal of a sale.
//
// The JSON report counts, under "replies", the calls that:
//
//   - lost_orders: got an order that is not stored under their user and request
//   - refused_but_stored: were refused, yet became an order. Not checked with --retry, where an earlier attempt may
//     have made it
//   - false_already_ordered: got ALREADY_ORDERED for a user with no order
//   - false_sold_out: got SOLD_OUT, although stock remains and none was returned or added
package rush

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/audit"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/order"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

const (
	maxCalls     = 20_000_000
	maxCallers   = 20_000
	minRate      = 0.1
	defaultStock = 1000

	// saleLength keeps the sale open, and its orders from expiring, throughout a rush.
	saleLength = 7 * 24 * time.Hour
	// transitTime is a little more than the 10 s in which transit is promised to end.
	transitTime   = 15 * time.Second
	auditInterval = 500 * time.Millisecond
)

// Command sends a crowd at one voucher, then checks the replies and the stored data.
type Command struct {
	Voucher     input.ID       `xor:"voucher,draw" placeholder:"ID" help:"Buy this voucher's real stock, in place of a new hidden voucher's."`
	Stock       *int64         `xor:"voucher" placeholder:"1000" help:"The new voucher's units."`
	Users       int            `default:"10000" help:"Buyers in the crowd."`
	Clicks      int            `default:"2" help:"Purchases that each buyer sends at once."`
	Callers     int            `default:"1024" help:"The most calls in flight."`
	Rate        float64        `placeholder:"N" help:"Calls a second. By default, as many as are answered."`
	Draw        input.Duration `xor:"draw" placeholder:"DURATION" help:"Rehearse a draw whose entries are open for so long, such as 10s."`
	Retry       bool           `help:"Repeat calls that end UNAVAILABLE or ABORTED, by the documented retry policy."`
	FailOnError bool           `help:"Also fail if a call ends with neither an order nor the sale's refusal."`

	output.Format
	target.Deployment `group:"Deployment"`
}

// Validate checks the flags' limits.
func (c *Command) Validate() error {
	switch {
	case c.Users < 1 || c.Clicks < 1:
		return errors.New("--users and --clicks must be at least 1")
	case c.Users > maxCalls/c.Clicks:
		return fmt.Errorf("--users times --clicks must be at most %d", maxCalls)
	case c.Draw < 0 || time.Duration(c.Draw) > longestEntry:
		return fmt.Errorf("--draw must be at most %v", longestEntry)
	case c.Callers < 1 || c.Callers > maxCallers:
		return fmt.Errorf("--callers must be from 1 to %d", maxCallers)
	case c.Rate == 0 || c.Rate >= minRate:
		return nil
	default:
		return fmt.Errorf("--rate must be at least %v", minRate)
	}
}

// Run rehearses the sale and prints the report.
func (c *Command) Run(ctx context.Context, out output.Printer) error {
	c.Deployment.Retry = c.Retry
	orders, err := c.ProvideOrders()
	if err != nil {
		return err
	}
	voucherID, err := c.voucherID(ctx)
	if err != nil {
		return err
	}
	// A wrong address, key or voucher shows here once, not in every call.
	before, err := audit.Fetch(ctx, orders, voucherID)
	if err != nil {
		return fmt.Errorf("audit before the rush: %w", err)
	}

	crowd := newCrowd(orders, voucherID, c.Users, c.Clicks, time.Duration(c.Timeout))
	crowd.variants = before.GetVariants()
	calls, click, check, what := c.Users*c.Clicks, crowd.click, c.check, "purchases"
	if c.Draw > 0 {
		click, check, what = crowd.enter, c.checkDraw, "entries"
	}
	output.Note("Sending %d %s to voucher %d: %d users × %d clicks, up to %d at a time", calls, what, voucherID,
		c.Users, c.Clicks, c.Callers)
	progress := showProgress(calls)
	result := load.Run(ctx,
		load.Config{Callers: c.Callers, Calls: calls, Rate: c.Rate, Finished: &progress.finished}, click)
	progress.stop()

	report := report{voucherID: voucherID, result: result, entries: c.Draw > 0, waits: crowd.waits.Load()}
	checkErr := check(ctx, crowd, &report)
	if err := report.print(out); err != nil {
		return err
	}
	if checkErr != nil {
		return fmt.Errorf("the rush was not checked: %w; run `seckillctl audit %d`", checkErr, voucherID)
	}
	return report.verdict(c.FailOnError)
}

func (c *Command) voucherID(ctx context.Context) (int64, error) {
	if c.Voucher != 0 {
		return int64(c.Voucher), nil
	}
	vouchers, err := c.ProvideVouchers()
	if err != nil {
		return 0, err
	}
	voucher := &voucherv1.Voucher{
		Title:         "Rehearsal by seckillctl rush",
		TotalStock:    defaultStock,
		EndTime:       timestamppb.New(time.Now().Add(saleLength)),
		PaymentWindow: durationpb.New(saleLength),
		Hidden:        true,
	}
	if c.Draw > 0 {
		voucher.Admission = voucherv1.Admission_ADMISSION_DRAW
		voucher.BeginTime, voucher.DrawBeacon = timestamppb.New(time.Now().Add(time.Duration(c.Draw))), new(false)
	}
	if c.Stock != nil {
		voucher.TotalStock = *c.Stock
	}
	reply, err := vouchers.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{Voucher: voucher, RequestId: rand.Text()})
	if err != nil {
		return 0, fmt.Errorf("create the voucher: %w", err)
	}
	return reply.GetVoucher().GetId(), nil
}

// check adds to the report the audit, and each way in which the replies disagree with what is stored.
func (c *Command) check(ctx context.Context, crowd *crowd, report *report) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	settled, err := settledAudit(ctx, crowd.orders, crowd.voucherID)
	if err != nil {
		return err
	}
	stored := order.All(ctx, crowd.orders, &orderv1.ListOrdersRequest{VoucherId: crowd.voucherID, AllUsers: true})
	if report.findings, err = crowd.compare(stored, c.Retry); err != nil {
		return err
	}
	report.findings.checkSoldOut(report.result, settled)
	report.audit = settled
	return nil
}

// settledAudit audits until no unit is in transit, or transit has had its time.
func settledAudit(ctx context.Context, orders orderv1.OrderServiceClient, voucherID int64) (*orderv1.Audit, error) {
	stuck := func(d *orderv1.Discrepancy) bool {
		return d.GetKind() == orderv1.DiscrepancyKind_DISCREPANCY_KIND_STUCK_IN_TRANSIT
	}
	for deadline := time.Now().Add(transitTime); ; time.Sleep(auditInterval) {
		found, err := audit.Fetch(ctx, orders, voucherID)
		unsettled := output.Undecided(err) || audit.InTransit(found) > 0 ||
			slices.ContainsFunc(found.GetDiscrepancies(), stuck)
		if !unsettled || ctx.Err() != nil || time.Now().After(deadline) {
			return found, err
		}
	}
}
