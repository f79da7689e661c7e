package vouchers

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/wire"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// clockTimeout leaves time to ask another replica before a silent one is taken for an outage.
const clockTimeout = time.Second

// Now reads the clock that sets deadlines.
func (c *Client) Now(ctx context.Context) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, clockTimeout)
	defer cancel()
	response, err := c.rpc.ReadClock(ctx, &voucherv1.ReadClockRequest{})
	return wire.Time(response.GetServerTime()), outage(err)
}

// Work is what awaits the jobs in voucher-svc.
type Work struct{ Unsettled, Offers, Lapses bool }

// FindWork costs voucher-svc one statement.
func (c *Client) FindWork(ctx context.Context) (Work, error) {
	response, err := c.rpc.FindWork(ctx, &voucherv1.FindWorkRequest{})
	return Work{Unsettled: response.GetUnsettled(), Offers: response.GetOffers(), Lapses: response.GetLapses()}, outage(err)
}

// DeclareLapses returns some of the vouchers whose lapse is final, and has no sweep yet.
func (c *Client) DeclareLapses(ctx context.Context) ([]int64, error) {
	response, err := c.rpc.DeclareLapses(ctx, &voucherv1.DeclareLapsesRequest{})
	return response.GetVoucherIds(), outage(err)
}
