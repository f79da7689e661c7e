package recall

import (
	"context"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/protocol"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

// Revoke is `seckillctl order revoke`.
type Revoke struct {
	Voucher   input.ID `required:"" placeholder:"ID" help:"The voucher."`
	Users     []string `arg:"" optional:"" sep:"none" help:"The users' ids."`
	UsersFile string   `placeholder:"FILE" help:"A text file with a user's id on each line."`
	DryRun    bool     `help:"Only show what it would touch."`
	input.Confirmation
}

// Run counts the users' orders, asks, and revokes them.
func (c *Revoke) Run(ctx context.Context, orders orderv1.OrderServiceClient, out output.Printer) error {
	users, err := c.allUsers()
	if err != nil {
		return err
	}
	revoke := func(some []string, dryRun bool) (*orderv1.RevokeOrdersResponse, error) {
		return orders.RevokeOrders(ctx, &orderv1.RevokeOrdersRequest{VoucherId: int64(c.Voucher), UserIds: some, DryRun: dryRun})
	}
	found := &orderv1.RevokeOrdersResponse{}
	for some := range slices.Chunk(users, protocol.MaxBatch) {
		reply, err := revoke(some, true)
		if err != nil {
			return err
		}
		found.Statuses = addTotals(found.GetStatuses(), reply.GetStatuses())
	}
	preview := fmt.Sprintf("Users to bar from voucher %d: %d. Their orders:\n%s", c.Voucher, len(users), describe(found.GetStatuses(), ""))
	if c.DryRun {
		return out.Print(found, preview)
	}
	output.Note("%s", preview)
	if err := c.Confirm(ctx, "Revoke them?"); err != nil {
		return err
	}
	// Every round names all the users, so the last are barred before the first are swept.
	found.Progress, err = follow(ctx, func() (slowest *orderv1.RecallProgress, _ error) {
		for some := range slices.Chunk(users, protocol.MaxBatch) {
			reply, err := revoke(some, false)
			if err != nil {
				return nil, err
			}
			if slowest == nil || slowest.GetDone() {
				slowest = reply.GetProgress()
			}
		}
		return slowest, nil
	})
	if err != nil {
		return err
	}
	return out.Print(found, fmt.Sprintf("They are barred, and their orders are revoked. "+moneyAdvice, c.Voucher))
}

// addTotals relies on every reply to have each status once, in the same order.
func addTotals(sum, more []*orderv1.StatusTotal) []*orderv1.StatusTotal {
	for i, t := range sum {
		more[i].Orders, more[i].Units, more[i].PayValue = more[i].GetOrders()+t.GetOrders(), more[i].GetUnits()+t.GetUnits(), more[i].GetPayValue()+t.GetPayValue()
	}
	return more
}
