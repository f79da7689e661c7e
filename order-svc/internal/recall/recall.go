// Package recall takes a sale's orders back: all of them, when it is cancelled or has lapsed, or some users'.
//
// A mark in the order database stops payments and redemptions. Then voucher-svc stops selling, and names the ledger's
// last entry. A job sweeps up to that entry, behind the settled mark, so it also meets the orders that were in transit.
package recall

import (
	"context"
	"slices"

	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/order-svc/internal/vouchers"
)

// Recalls begins recalls and sees them through.
type Recalls struct {
	Orders   Store
	Vouchers *vouchers.Client
}

// Store is the order database. No user ids means everyone.
type Store interface {
	order.Changer
	// BeginSweep returns the sweep of the same voucher, users and cause. If there is none, it marks their orders and stores
	// this one, unless check refuses those orders' figures. Check may be nil.
	BeginSweep(ctx context.Context, wanted Sweep, check func(*stats.Sale) error) (Sweep, error)
	// SaveSweep keeps the first end that voucher-svc named, and never moves a sweep back.
	SaveSweep(ctx context.Context, sweep Sweep) error
	UnfinishedSweeps(ctx context.Context, exceptVouchers []int64, limit int) ([]Sweep, error)
	Recallable(ctx context.Context, span order.Span, userIDs []string) ([]order.Due, error)
	// CurrentStats counts the users' orders as they stand.
	CurrentStats(ctx context.Context, voucherID int64, userIDs []string) (*stats.Sale, error)
	BuyersAmong(ctx context.Context, voucherID int64, userIDs []string) ([]string, error)
}

// StillSelling is the end of a sweep until voucher-svc has named it.
const StillSelling = -1

// Sweep is a recall that has begun.
type Sweep struct {
	VoucherID int64
	UserIDs   []string // sorted; none means everyone
	order.Recall
	Progress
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
	UserIDs []string
	order.Recall
	// Expected is what the caller has confirmed. A status that it leaves out may hold anything.
	Expected []Total
}

// Begin recalls orders of a voucher that exists. A repeat only returns the progress.
func (r Recalls) Begin(ctx context.Context, request Request) (Progress, error) {
	wanted := Sweep{
		VoucherID: request.VoucherID,
		UserIDs:   slices.Compact(slices.Sorted(slices.Values(request.UserIDs))),
		Recall:    request.Recall,
		Progress:  Progress{Last: StillSelling},
	}
	var check func(*stats.Sale) error
	if len(request.Expected) > 0 {
		check = request.checkFigures
	}
	s, err := r.Orders.BeginSweep(ctx, wanted, check)
	if err == nil {
		err = r.stopSelling(ctx, &s)
	}
	return s.Progress, err
}

func (r Recalls) stopSelling(ctx context.Context, s *Sweep) (err error) {
	if s.Last != StillSelling {
		return nil
	}
	s.Last, err = r.Vouchers.StopSelling(ctx, s.VoucherID, s.UserIDs, s.Why)
	if err != nil {
		return err
	}
	return r.Orders.SaveSweep(ctx, *s)
}
