// Package recall takes a sale's orders back: all of them, or some users'.
//
// A mark in the order database stops payments and redemptions. Then voucher-svc stops selling, and names the ledger's
// last entry. A job sweeps up to that entry, behind the settled mark, so it also meets the orders that were in transit.
package recall

import (
	"context"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/vouchers"
)

// Recalls begins recalls and sees them through.
type Recalls struct {
	Pools    mysqldb.Pools
	Orders   *store.Store
	Vouchers *vouchers.Client
}

// Progress is how much of a ledger has been swept.
type Progress struct {
	Swept, Last int64
	Done        bool
}

// CancelSale recalls every order of a voucher that exists. A repeat only returns the progress.
func (r Recalls) CancelSale(ctx context.Context, voucherID int64, requestID string, caller order.Actor) (Progress, error) {
	return r.begin(ctx, sweep{voucherID: voucherID, requestID: requestID, actor: caller})
}

// Revoke is CancelSale for one or more users.
func (r Recalls) Revoke(ctx context.Context, voucherID int64, userIDs []string, caller order.Actor) (Progress, error) {
	return r.begin(ctx, sweep{voucherID: voucherID, userIDs: slices.Compact(slices.Sorted(slices.Values(userIDs))), requestID: order.RevokedRequestID, actor: caller})
}

// OrdersOf counts some users' orders as they stand.
func (r Recalls) OrdersOf(ctx context.Context, voucherID int64, userIDs []string) (*stats.Sale, error) {
	return stats.OfUsers(ctx, r.Pools.Scans, voucherID, userIDs)
}

// begin commits the sweep with the mark, so that the job finishes what a crash cuts short.
func (r Recalls) begin(ctx context.Context, wanted sweep) (Progress, error) {
	s, err := wanted.stored(ctx, r.Pools.Reads)
	if err == nil && s.voucherID == 0 {
		s = wanted
		s.Last = stillSelling
		err = mysqldb.Transact(ctx, r.Pools.Background, func(tx mysqldb.Session) error {
			if err := store.MarkRecalled(ctx, tx, s.voucherID, s.userIDs, s.recall()); err != nil {
				return err
			}
			return s.insert(ctx, tx)
		})
	}
	if err == nil {
		err = r.stopSelling(ctx, &s)
	}
	return s.Progress, err
}

func (r Recalls) stopSelling(ctx context.Context, s *sweep) (err error) {
	if s.Last != stillSelling {
		return nil
	}
	if s.Last, err = r.Vouchers.StopSelling(ctx, s.voucherID, s.userIDs); err != nil {
		return err
	}
	return s.save(ctx, r.Pools.Background)
}
