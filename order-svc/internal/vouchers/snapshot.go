package vouchers

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var closedStates = map[voucherv1.VoucherState]*reason.Error{
	voucherv1.VoucherState_VOUCHER_STATE_NOT_STARTED: order.ErrNotStarted,
	voucherv1.VoucherState_VOUCHER_STATE_SOLD_OUT:    order.ErrSoldOut,
	voucherv1.VoucherState_VOUCHER_STATE_PAUSED:      order.ErrPaused,
	voucherv1.VoucherState_VOUCHER_STATE_ENDED:       order.ErrEnded,
	voucherv1.VoucherState_VOUCHER_STATE_CANCELLED:   order.ErrCancelled,
}

// reading is a snapshot, and what has happened since.
type reading struct {
	order.Snapshot
	uses atomic.Int64
	// doubted is set once DecrementStock has contradicted it, or failed.
	doubted atomic.Bool
}

// refresh asks for a snapshot that is no older than since.
type refresh struct {
	voucherID int64
	since     time.Time
}

// Snapshot implements order.Stock. Unknown ids are cached like any other.
func (c *Client) Snapshot(ctx context.Context, voucherID int64, since time.Time) (order.Snapshot, error) {
	wanted := refresh{voucherID, since}
	snapshot, fresh := c.cached(wanted)
	if fresh {
		return snapshot, nil
	}
	line := c.refreshes
	if snapshot.AskedAt.IsZero() || snapshot.Closed == order.ErrNoVoucher {
		line = c.firstLooks
	}
	snapshot, err := line.Do(ctx, wanted)
	return snapshot, outage(err)
}

// lookFirst gives way as readers do, so that a flood of unknown ids neither delays a sale's snapshot nor
// takes its processors.
func (c *Client) lookFirst(ctx context.Context, refreshes []refresh) ([]order.Snapshot, error) {
	time.Sleep(time.Until(c.restUntil))
	began := time.Now()
	snapshots, err := c.refreshTogether(ctx, refreshes)
	if slices.ContainsFunc(snapshots, func(s order.Snapshot) bool { return s.Closed == order.ErrNoVoucher }) {
		c.restUntil = time.Now().Add(min(restFactor*time.Since(began), longestRest))
	}
	return snapshots, err
}

func (c *Client) cached(wanted refresh) (snapshot order.Snapshot, fresh bool) {
	r, found := c.snapshots.Get(wanted.voucherID)
	if !found {
		return snapshot, false
	}
	return r.Snapshot, !r.doubted.Load() && !r.AskedAt.Before(wanted.since)
}

// Cached implements order.Stock.
func (c *Client) Cached(voucherID int64) (_ order.Snapshot, uses int64) {
	if r, found := c.snapshots.Get(voucherID); found && !r.doubted.Load() {
		return r.Snapshot, r.uses.Add(1)
	}
	return order.Snapshot{}, 0
}

// doubt has the next caller renew a snapshot by which a variant is on sale, since it would send every loser to the voucher's row.
func (c *Client) doubt(p order.Purchase) {
	if r, found := c.snapshots.Peek(p.VoucherID); found && r.Closed == nil && r.Available[p.VariantID] > 0 {
		r.doubted.Store(true)
	}
}

// refreshTogether asks once for each voucher that the previous batch did not just refresh.
func (c *Client) refreshTogether(ctx context.Context, refreshes []refresh) ([]order.Snapshot, error) {
	snapshots := make([]order.Snapshot, len(refreshes))
	stale := map[int64]order.Snapshot{}
	for i, wanted := range refreshes {
		var fresh bool
		snapshots[i], fresh = c.cached(wanted)
		if !fresh {
			stale[wanted.voucherID] = order.Snapshot{AskedAt: time.Now(), Closed: order.ErrNoVoucher, Accounted: true}
		}
	}
	if len(stale) == 0 {
		return snapshots, nil
	}
	response, err := c.rpc.SnapshotSales(ctx, &voucherv1.SnapshotSalesRequest{
		VoucherIds: slices.Collect(maps.Keys(stale)),
	})
	if err != nil {
		return nil, err
	}
	for _, sale := range response.GetSnapshots() {
		position := positionFromProto(sale.GetPosition())
		stale[position.VoucherID] = order.Snapshot{
			AskedAt:      stale[position.VoucherID].AskedAt,
			Closed:       closedStates[sale.GetState()],
			OpensIn:      sale.GetBeginTime().AsTime().Sub(response.GetServerTime().AsTime()),
			Accounted:    int64(len(sale.GetUnsettledUserIds())) == position.Last-position.Settled,
			InTransit:    slices.Sorted(slices.Values(sale.GetUnsettledUserIds())),
			Hidden:       sale.GetHidden(),
			PerUserLimit: sale.GetPerUserLimit(),
			MaxQuantity:  sale.GetMaxQuantity(),
			Available:    sale.GetAvailableUnits(),
		}
	}
	for i, wanted := range refreshes {
		if snapshot, refreshed := stale[wanted.voucherID]; refreshed {
			snapshots[i] = snapshot
		}
	}
	for voucherID, snapshot := range stale {
		c.snapshots.Add(voucherID, &reading{Snapshot: snapshot})
	}
	for _, wanted := range refreshes {
		c.Cached(wanted.voucherID) // each of these callers uses it
	}
	return snapshots, nil
}
