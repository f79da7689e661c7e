// Package recall is the commands that take orders back: `voucher cancel` and `order revoke`.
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
	orderv1.OrderStatus_ORDER_STATUS_PAID:      "refunded",
	orderv1.OrderStatus_ORDER_STATUS_REFUNDING: "refunded",
	orderv1.OrderStatus_ORDER_STATUS_REDEEMED:  "left as they are",
}

func describe(totals []*orderv1.StatusTotal, currency string) string {
	table := output.Table{{"STATUS", "ORDERS", "UNITS", "MONEY", "WILL BE"}}
	for _, t := range totals {
		if fate, concerned := fates[t.GetStatus()]; concerned {
			table.Row(output.Enum(t.GetStatus()), output.Int(t.GetOrders()), output.Int(t.GetUnits()),
				output.Money(t.GetPayValue(), currency), fate)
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

const moneyAdvice = "Seckill moves no money: send back each payment_ref that has not gone back yet.\n" +
	"`seckillctl events export --type refunded --voucher %d` lists them, with earlier refunds of this voucher.\n"
