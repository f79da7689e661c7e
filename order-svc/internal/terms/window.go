package terms

import (
	"context"
	"time"

	"github.com/seckill/seckill/order-svc/internal/order"
)

// LatestWindow asks voucher-svc, and falls back on what any replica last heard from it.
// Concurrent callers share the work.
func (c *Cache) LatestWindow(ctx context.Context, key order.TermsKey) (order.Window, error) {
	return c.latestWindow(ctx, key)
}

// renewWindow writes only if the window has been widened.
func (c *Cache) renewWindow(ctx context.Context, key order.TermsKey) (order.Window, error) {
	found := Found{}
	if err := c.load(ctx, c.forReader, []order.TermsKey{key}, found); err != nil {
		return order.Window{}, err
	}
	stored := found[key]
	latest, err := c.askWindow(ctx, key.VoucherID)
	switch {
	case stored == nil:
		return latest, err
	case err != nil || latest.Equal(stored.Window):
		return stored.Window, nil
	}
	widened := *stored
	widened.Window = latest
	c.remember(widened, found)
	return latest, c.forReader.Save(ctx, widened)
}

// LimitToLapse returns a deadline, or the end of the voucher's validity if that is sooner.
// While voucher-svc is down it limits nothing: a payment is still checked against the lapse.
func (c *Cache) LimitToLapse(ctx context.Context, voucherID int64, deadline time.Time) time.Time {
	window, err := c.askWindow(ctx, voucherID)
	if err == nil && !window.End.IsZero() && window.End.Before(deadline) {
		return window.End
	}
	return deadline
}

func (c *Cache) askWindow(ctx context.Context, voucherID int64) (order.Window, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return c.source.Window(ctx, voucherID)
}
