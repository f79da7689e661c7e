package voucher

import (
	"context"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/output"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

type watch struct{ subject }

func (c *watch) Run(ctx context.Context, vouchers service, out output.Printer) error {
	request := &voucherv1.WatchVoucherRequest{VoucherId: int64(c.Voucher)}
	return target.Follow(ctx, vouchers.WatchVoucher, request, func(update *voucherv1.WatchVoucherResponse) error {
		v := update.GetVoucher()
		waiting := ""
		if hasQueue(v) {
			waiting = fmt.Sprintf(", %d waiting", v.GetWaitingCount())
		}
		return out.Print(update,
			fmt.Sprintf("%s  %-11s  %s left%s%s\n", output.Time(update.GetServerTime()), state(v), stock(v), waiting,
				countdown(v, update.GetServerTime().AsTime())))
	})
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
