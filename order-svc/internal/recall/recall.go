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

// Request is a recall as a caller asks for it.
type Request struct {
	VoucherID int64
	// UserIDs is empty for the whole sale.
	UserIDs   []string
	RequestID string
	Caller    order.Actor
	// Expected is what the caller has confirmed. A status that it leaves out may hold anything.
	Expected []Total
}

// Begin recalls orders of a voucher that exists. A repeat only returns the progress.
func (r Recalls) Begin(ctx context.Context, request Request) (Progress, error) {
	wanted := sweep{
		voucherID: request.VoucherID,
		userIDs:   slices.Compact(slices.Sorted(slices.Values(request.UserIDs))),
		requestID: request.RequestID,
		actor:     request.Caller,
		Progress:  Progress{Last: stillSelling},
	}
	s, err := wanted.stored(ctx, r.Pools.Reads)
	if err == nil && s.voucherID == 0 {
		s, err = r.mark(ctx, wanted, request)
	}
	if err == nil {
		err = r.stopSelling(ctx, &s)
	}
	return s.Progress, err
}

// mark commits the sweep with the mark, so that the job finishes what a crash cuts short.
// The mark's lock keeps payments and redemptions out while the figures are checked, and a refusal rolls the mark back.
func (r Recalls) mark(ctx context.Context, wanted sweep, request Request) (s sweep, err error) {
	err = mysqldb.Transact(ctx, r.Pools.Background, func(tx mysqldb.Session) (err error) {
		if err := store.MarkRecalled(ctx, tx, wanted.voucherID, wanted.userIDs, wanted.recall()); err != nil {
			return err
		}
		s, err = wanted.stored(ctx, tx)
		if err != nil || s.voucherID != 0 { // a copy of this call had the lock first
			return err
		}
		if len(request.Expected) > 0 {
			if _, err := request.checkFigures(ctx, tx); err != nil {
				return err
			}
		}
		s = wanted
		return s.insert(ctx, tx)
	})
	return s, err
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
