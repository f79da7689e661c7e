package recall

import (
	"context"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/protocol"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/money"
)

// Revoke is `seckillctl order revoke`.
type Revoke struct {
	Voucher   input.ID `required:"" placeholder:"ID" help:"The voucher."`
	Users     []string `arg:"" optional:"" sep:"none" help:"The users' ids."`
	UsersFile string   `placeholder:"FILE" help:"A text file with a user's id on each line."`
	DryRun    bool     `help:"Only show what it would touch."`
	money.Sent
	input.Confirmation
}

// Run counts the users' orders, asks, and revokes them.
func (c *Revoke) Run(ctx context.Context, orders orderv1.OrderServiceClient, out output.Printer) error {
	users, anyKnown, err := c.findUsers(ctx, orders)
	if err != nil {
		return err
	}
	if !anyKnown {
		output.Warn("none of these users has an order or a place at voucher %d; check the ids", c.Voucher)
	}
	var requests []*orderv1.RevokeOrdersRequest
	found := &orderv1.RevokeOrdersResponse{}
	for some := range slices.Chunk(users, protocol.MaxBatch) {
		request := &orderv1.RevokeOrdersRequest{VoucherId: int64(c.Voucher), UserIds: some, DryRun: true, AlreadySent: c.AlreadySent}
		reply, err := orders.RevokeOrders(ctx, request)
		if err != nil {
			return err
		}
		request.ExpectedStatuses = confirmed(c.Confirmation, reply.GetStatuses())
		requests = append(requests, request)
		found.Statuses = addTotals(found.GetStatuses(), reply.GetStatuses())
	}
	preview := fmt.Sprintf("Users to bar from voucher %d: %d. Their orders:\n%s", c.Voucher, len(users),
		describe(found.GetStatuses(), ""))
	if c.DryRun {
		return out.Print(found, preview)
	}
	output.Note("%s", preview)
	if err := c.Confirm(ctx, "Revoke them?"); err != nil {
		return err
	}
	if len(requests) > 1 && !c.Yes { // so that a change among the last users is found before the first are revoked
		if _, err := sendAll(ctx, orders, requests); err != nil {
			return err
		}
	}
	for _, request := range requests {
		request.DryRun = false
	}
	// Every round names all the users, so the last are barred before the first are swept.
	found.Progress, err = follow(ctx, func() (*orderv1.RecallProgress, error) { return sendAll(ctx, orders, requests) })
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(found.GetStatuses(), func(t *orderv1.StatusTotal) bool { return t.GetOrders() > 0 }) {
		return out.Print(found, "They are barred, and had no order to revoke.\n")
	}
	return out.Print(found, "They are barred, and their orders are revoked. "+moneyAdvice(ctx, orders, int64(c.Voucher)))
}

// sendAll returns the progress of the first request that is not done.
func sendAll(
	ctx context.Context, orders orderv1.OrderServiceClient, requests []*orderv1.RevokeOrdersRequest,
) (slowest *orderv1.RecallProgress, _ error) {
	for i, request := range requests {
		reply, err := orders.RevokeOrders(ctx, request)
		switch {
		case err != nil && i > 0 && !request.GetDryRun():
			return nil, fmt.Errorf("%w\nEarlier calls have revoked %d of the users", err, i*protocol.MaxBatch)
		case err != nil:
			return nil, err
		case slowest == nil || slowest.GetDone():
			slowest = reply.GetProgress()
		}
	}
	return slowest, nil
}

// addTotals relies on every reply to have each status once, in the same order.
func addTotals(sum, more []*orderv1.StatusTotal) []*orderv1.StatusTotal {
	for i, t := range more {
		if i == len(sum) {
			sum = append(sum, &orderv1.StatusTotal{Status: t.GetStatus()})
		}
		sum[i].Orders += t.GetOrders()
		sum[i].Units += t.GetUnits()
		sum[i].PayValue += t.GetPayValue()
		sum[i].RefundedAmount += t.GetRefundedAmount()
		sum[i].RefundableAmount = new(sum[i].GetRefundableAmount() + t.GetRefundableAmount())
	}
	return sum
}
