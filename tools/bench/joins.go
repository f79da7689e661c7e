package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// joins measures new users who enter a draw that is far off.
func (t *trial) joins(ctx context.Context) (run, error) {
	id, err := t.openOurSale(ctx, &voucherv1.Voucher{
		TotalStock: soldOutStock, Admission: voucherv1.Admission_ADMISSION_DRAW,
		BeginTime: timestamppb.New(time.Now().Add(saleLength / 2)),
	})
	if err != nil {
		return run{}, err
	}
	orders, confirmed := t.system.orders(), 0
	enter := func(length time.Duration) (*load.Result, error) {
		users := randomIDs(rand.Uint64())
		result, err := t.drive(ctx, load.Config{Callers: t.Callers, Duration: length}, []reason.Reason{load.OK},
			func(ctx context.Context,
				i int) error {
				_, err := orders.JoinWaitlist(ctx, &orderv1.JoinWaitlistRequest{VoucherId: id, UserId: users.at(i)})
				return err
			})
		if err == nil {
			confirmed += result.Calls
		}
		return result, err
	}
	if _, err := enter(t.warmUpTime()); err != nil {
		return run{}, fmt.Errorf("warm up: %w", err)
	}
	r, err := t.observe(ctx, func() (*load.Result, error) { return enter(t.Duration) })
	if err != nil {
		return run{}, err
	}
	stored, err := orders.GetDraw(ctx, &orderv1.GetDrawRequest{VoucherId: id})
	if entrants := stored.GetDraw().GetEntrants(); err == nil && entrants != int64(confirmed) {
		err = fmt.Errorf("the draw has %d entrants, but %d joins ended OK", entrants, confirmed)
	}
	return r, err
}
