package recall

import (
	"context"
	"fmt"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/protocol"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Erase replaces a user's id with an alias.
type Erase struct {
	User string `arg:"" help:"The user's id, exactly."`
	input.Confirmation

	output.Format
	target.Deployment `group:"Deployment"`
}

// Run asks, and then says how far the erasure has come.
func (c *Erase) Run(ctx context.Context, orders orderv1.OrderServiceClient, out output.Printer) error {
	if err := c.Confirm(ctx, fmt.Sprintf("Erase the user %q?", c.User)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, protocol.LongCall)
	defer cancel()
	reply, err := orders.EraseUser(ctx, &orderv1.EraseUserRequest{UserId: c.User})
	if err != nil {
		return err
	}
	text := fmt.Sprintf("The user is erased. Their orders now show %s.\n", reply.GetAlias())
	switch {
	case reply.GetAlias() == "":
		text = fmt.Sprintf("Nothing is stored of the user %q.\n", c.User)
	case !reply.GetDone():
		text = fmt.Sprintf("The erasure has begun, and goes on by itself. For now, %s.\n", reply.GetWaitingFor())
	}
	return out.Print(reply, text)
}
