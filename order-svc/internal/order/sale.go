package order

import (
	"slices"
	"time"

	"github.com/seckill/seckill/pkg/reason"
)

// MaxSnapshotAge is how long before a call its refusal's reason may have held.
const MaxSnapshotAge = 250 * time.Millisecond

// The refusals that depend on the sale alone.
var (
	ErrNoVoucher  = reason.NotFound.Errorf("there is no such voucher")
	ErrNotStarted = reason.SaleNotStarted.Errorf("the sale has not started; GetVoucher tells when it does")
	ErrSoldOut    = reason.SoldOut.Errorf("the voucher is sold out")
	ErrPaused     = reason.SalePaused.Errorf("the sale is paused; try again later")
	ErrEnded      = reason.SaleEnded.Errorf("the sale has ended")
)

// Snapshot is a recent reading of a sale.
type Snapshot struct {
	// AskedAt is this replica's time before the reading, so it never understates the age.
	AskedAt time.Time
	// Closed is why the sale was refusing everyone, or nil.
	Closed *reason.Error
	// OpensIn is how far MySQL's clock was from the sale's beginning.
	OpensIn time.Duration
	// Accounted is true if every unit that had been taken had its order, or belongs to a user in InTransit.
	Accounted    bool
	InTransit    []string // sorted
	Hidden       bool
	PerUserLimit int
}

// refusal returns what a user without any order can be told from the snapshot alone, or nil.
func (s Snapshot) refusal(r Request) *reason.Error {
	_, inTransit := slices.BinarySearch(s.InTransit, r.UserID)
	switch {
	case inTransit || !s.Accounted: // this user may have a unit, and no order yet
		return nil
	case s.Hidden && r.PublicOnly:
		return ErrNoVoucher
	case s.Closed == ErrNotStarted && time.Since(s.AskedAt) >= s.OpensIn:
		return nil
	}
	return s.Closed
}
