// Package waitlist is the `seckillctl waitlist` and `seckillctl draw` commands.
package waitlist

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Command groups the commands on a voucher's queue.
type Command struct {
	Join   join   `cmd:"" help:"Put a user into a waiting list or a draw."`
	Leave  leave  `cmd:"" aliases:"remove" help:"Give up a user's place."`
	Get    get    `cmd:"" help:"Print a user's place, or their offer."`
	List   list   `cmd:"" help:"List a queue in its order."`
	Export export `cmd:"" help:"Write a queue as CSV, with each entrant's fate."`

	output.Format
	target.Deployment `group:"Deployment"`
}

type service = orderv1.OrderServiceClient

type waiter struct {
	Voucher input.ID `required:"" placeholder:"ID" help:"The voucher."`
	User    string   `placeholder:"USER" help:"The user. A buyer's own token needs none."`
}

type join struct {
	waiter
	target.Variant
	Quantity int32 `default:"1" help:"The most units that they want."`
}

func (c *join) Run(ctx context.Context, parent *Command, orders service, out output.Printer) error {
	variantID, err := c.Find(ctx, &parent.Deployment, int64(c.Voucher))
	if err != nil {
		return err
	}
	reply, err := orders.JoinWaitlist(ctx, &orderv1.JoinWaitlistRequest{
		VoucherId: int64(c.Voucher), VariantId: variantID, UserId: c.User, Quantity: c.Quantity,
	})
	if err != nil {
		return err
	}
	return printEntry(out, reply.GetEntry())
}

type leave struct {
	waiter
	target.Variant
}

func (c *leave) Run(ctx context.Context, parent *Command, orders service, out output.Printer) error {
	variantID, err := c.Find(ctx, &parent.Deployment, int64(c.Voucher))
	if err != nil {
		return err
	}
	reply, err := cell.Find(c.User, func(user string) (*orderv1.LeaveWaitlistResponse, bool, error) {
		reply, err := orders.LeaveWaitlist(ctx, &orderv1.LeaveWaitlistRequest{
			VoucherId: int64(c.Voucher), VariantId: variantID, UserId: user,
		})
		return reply, client.Reason(err) != reason.NotFound, err
	})
	if err != nil {
		return err
	}
	if id := reply.GetEntry().GetOrderId(); id != 0 {
		output.Warn("this user's turn had come already; `seckillctl order cancel %d` declines the offer", id)
	}
	return printEntry(out, reply.GetEntry())
}

type get struct{ waiter }

func (c *get) Run(ctx context.Context, orders service, out output.Printer) error {
	reply, err := cell.Find(c.User, func(user string) (*orderv1.GetWaitlistEntryResponse, bool, error) {
		reply, err := orders.GetWaitlistEntry(ctx, &orderv1.GetWaitlistEntryRequest{
			VoucherId: int64(c.Voucher), UserId: user,
		})
		return reply, client.Reason(err) != reason.NotFound, err
	})
	if err != nil {
		return err
	}
	return printEntry(out, reply.GetEntry())
}

type list struct {
	Voucher input.ID `required:"" placeholder:"ID" help:"The voucher."`
	Waiting bool     `help:"Only those who still wait."`
	target.Paging
	target.Variant
}

func (c *list) Run(ctx context.Context, parent *Command, orders service, out output.Printer) error {
	variantID, err := c.Find(ctx, &parent.Deployment, int64(c.Voucher))
	if err != nil {
		return err
	}
	page, err := orders.ListWaitlistEntries(ctx, &orderv1.ListWaitlistEntriesRequest{
		VoucherId: int64(c.Voucher), VariantId: variantID, WaitingOnly: c.Waiting, PageSize: c.PageSize, PageToken: c.PageToken,
	})
	if err != nil {
		return err
	}
	table := output.Table{{"TICKET", "RANK", "STATE", "UP TO", "JOINED", "ORDER", "USER"}}
	for _, e := range page.GetEntries() {
		table.Row(ticket(e),
			output.IntIfAny(e.GetRank()), output.Enum(e.GetState()), output.Int(e.GetQuantity()),
			output.Time(e.GetJoinTime()), output.IntIfAny(e.GetOrderId()), e.GetUserId())
	}
	return out.PrintPage(page, table)
}

func printEntry(out output.Printer, e *voucherv1.WaitlistEntry) error {
	var table output.Table
	table.Field("Ticket", ticket(e))
	table.Field("User", e.GetUserId())
	table.Field("State", output.Enum(e.GetState()))
	if e.GetState() == voucherv1.WaitlistState_WAITLIST_STATE_WAITING {
		table.Field("Ahead", "at most "+output.Int(e.GetAhead()))
	}
	table.Field("Rank in the draw", output.IntIfAny(e.GetRank()))
	table.Field("Quantity", "up to "+output.Int(e.GetQuantity()))
	table.Field("Joined", output.Time(e.GetJoinTime()))
	table.Field("Order", output.IntIfAny(e.GetOrderId()))
	return out.Print(e, table.String())
}

func ticket(e *voucherv1.WaitlistEntry) string {
	if e.GetVariantId() == 0 {
		return output.Int(e.GetTicket())
	}
	return fmt.Sprintf("%d of variant %d", e.GetTicket(), e.GetVariantId())
}
