package voucher

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/output"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

const reconnectDelay = 500 * time.Millisecond

type watch struct {
	subject
	connected bool // a stream has delivered, so the deployment exists and is worth waiting for
}

func (c *watch) Run(ctx context.Context, vouchers service, out output.Printer) error {
	for {
		err := c.follow(ctx, vouchers, out)
		if ctx.Err() != nil {
			return nil
		}
		if !c.connected || status.Code(err) != codes.Unavailable {
			return err
		}
		output.Note("%v; reconnecting", err)
		time.Sleep(reconnectDelay)
	}
}

// follow prints one stream's updates until it ends.
func (c *watch) follow(ctx context.Context, vouchers service, out output.Printer) error {
	stream, err := vouchers.WatchVoucher(ctx, &voucherv1.WatchVoucherRequest{VoucherId: int64(c.Voucher)}, grpc.WaitForReady(c.connected))
	if err != nil {
		return target.Explain(err)
	}
	for {
		update, err := stream.Recv()
		if err != nil {
			return target.Explain(err)
		}
		c.connected = true
		v := update.GetVoucher()
		line := fmt.Sprintf("%s  %-11s  %s left%s\n", output.Time(update.GetServerTime()), state(v), stock(v), countdown(v, update.GetServerTime().AsTime()))
		if err := out.Print(update, line); err != nil {
			return err
		}
	}
}

func countdown(v *voucherv1.Voucher, now time.Time) string {
	if wait := v.GetBeginTime().AsTime().Sub(now); wait > 0 {
		return fmt.Sprint(", opens in ", wait.Round(time.Second))
	}
	if wait := v.GetEndTime().AsTime().Sub(now); wait > 0 {
		return fmt.Sprint(", closes in ", wait.Round(time.Second))
	}
	return ""
}
