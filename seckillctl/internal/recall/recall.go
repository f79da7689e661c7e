// Package recall is the commands that take something back for good: `voucher cancel`, `order revoke` and `erase`.
package recall

import (
	"context"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

const (
	pollInterval = 250 * time.Millisecond
	noteInterval = time.Second
)

// fates is what a recall does to an order in each status that it concerns.
var fates = map[orderv1.OrderStatus]string{
	orderv1.OrderStatus_ORDER_STATUS_UNPAID:    "cancelled",
	orderv1.OrderStatus_ORDER_STATUS_PAID:      "refunded, where unused",
	orderv1.OrderStatus_ORDER_STATUS_REFUNDING: "refunded, where unused",
	orderv1.OrderStatus_ORDER_STATUS_REDEEMED:  "left as they are",
}

func describe(totals []*orderv1.StatusTotal, currency string) string {
	table := output.Table{{"STATUS", "ORDERS", "UNITS", "MONEY", "TO SEND BACK", "WILL BE"}}
	for _, t := range totals {
		if fate, concerned := fates[t.GetStatus()]; concerned {
			table.Row(output.Enum(t.GetStatus()), output.Int(t.GetOrders()), output.Int(t.GetUnits()),
				output.Money(t.GetPayValue(), currency), output.Int(t.GetRefundableAmount()), fate)
		}
	}
	return table.String()
}

// confirmed returns the totals that a person has seen and agreed to. With --yes, nobody has.
func confirmed(c input.Confirmation, totals []*orderv1.StatusTotal) (shown []*orderv1.StatusTotal) {
	for _, t := range totals {
		if _, concerned := fates[t.GetStatus()]; concerned && !c.Yes {
			shown = append(shown, t)
		}
	}
	return shown
}

// follow repeats a recall's call until it is done, and reports its progress.
func follow(ctx context.Context, call func() (*orderv1.RecallProgress, error)) (*orderv1.RecallProgress, error) {
	var noted time.Time
	for {
		progress, err := call()
		switch {
		case ctx.Err() != nil:
			return nil, fmt.Errorf("%w; once begun it goes on by itself, and the same command shows how far it is",
				context.Cause(ctx))
		case output.Undecided(err):
			return nil, fmt.Errorf("%w\nIt may have begun. The same command is safe to repeat", err)
		case client.Reason(err) == reason.FiguresChanged:
			return nil, fmt.Errorf(
				"%w\nRun the command again to see today's figures, or with --yes to go ahead whatever they are", err)
		case err != nil || progress.GetDone():
			return progress, err
		case time.Since(noted) >= noteInterval:
			output.Note("%d of the sale's %d orders have been looked at", progress.GetSweptOrders(),
				progress.GetTotalOrders())
			noted = time.Now()
		}
		time.Sleep(pollInterval)
	}
}

// moneyAdvice speaks of the voucher's refunds that are due, so that none is sent twice.
func moneyAdvice(ctx context.Context, orders orderv1.OrderServiceClient, voucherID int64) string {
	due, err := orders.ListRefunds(ctx, &orderv1.ListRefundsRequest{
		VoucherId: voucherID, State: orderv1.RefundState_REFUND_STATE_DUE, PageSize: 1,
	})
	if err == nil && len(due.GetRefunds()) == 0 {
		return "No refund is due.\n"
	}
	return fmt.Sprintf("Seckill moves no money: send each refund once, and confirm it.\n"+
		"`seckillctl refund export --state due --voucher %d` lists them.\n", voucherID)
}
