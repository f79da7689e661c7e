package order

import (
	"slices"
	"strconv"
	"time"

	"github.com/seckill/seckill/internal/limit"
	"github.com/seckill/seckill/internal/variant"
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
	ErrCancelled  = reason.SaleCancelled.Errorf("the sale has been cancelled")
)

var errVariantSoldOut = reason.SoldOut.Errorf("this variant is sold out")

// SoldOut refuses a purchase of a variant that has no unit left.
func SoldOut(id variant.ID) error {
	if id == 0 {
		return ErrSoldOut
	}
	return errVariantSoldOut
}

// ErrBarred refuses a user whose orders have been revoked.
var ErrBarred = reason.UserBarred.Errorf("this user is barred from this voucher")

// OverQuantity refuses more units than one order may hold.
func OverQuantity(maxQuantity int32) error {
	return reason.Invalid("quantity", "must be at most %d, this voucher's max_quantity", maxQuantity)
}

// InsufficientStock refuses more units than are left.
func InsufficientStock(remaining int32) error {
	refusal := reason.InsufficientStock.Errorf("too few units are left: %d", remaining)
	refusal.Metadata = map[string]string{"remaining": strconv.Itoa(int(remaining))}
	return refusal
}

// Snapshot is a recent reading of a sale.
type Snapshot struct {
	// AskedAt is this replica's time before the reading, so it never understates the age.
	AskedAt time.Time
	// Closed is why the sale was refusing everyone, or nil.
	Closed *reason.Error
	// OpensIn is how far MySQL's clock was from the sale's beginning. A draw can keep it closed past that.
	OpensIn time.Duration
	// Accounted is true if every unit that had been taken had its order, or belongs to a user in InTransit.
	Accounted    bool
	InTransit    []string // sorted
	Hidden       bool
	PerUserLimit int32
	MaxQuantity  int32
	// Available has the units that a purchase of each variant could have taken.
	Available map[variant.ID]int64
}

// refusal returns what a user without any order can be told from the snapshot alone, or nil.
func (s Snapshot) refusal(r Request) error {
	_, inTransit := slices.BinarySearch(s.InTransit, r.UserID)
	available, exists := s.Available[r.VariantID]
	switch none := (limit.Holding{}); {
	case inTransit || !s.Accounted: // this user may have a unit, and no order yet
		return nil
	case s.Closed == ErrNoVoucher || s.Hidden && r.PublicOnly:
		return ErrNoVoucher
	case !exists:
		return variant.Missing(r.VariantID)
	case r.Quantity > s.MaxQuantity:
		return OverQuantity(s.MaxQuantity)
	case r.Quantity > none.Room(s.PerUserLimit):
		return none.Refusal(s.PerUserLimit)
	case s.Closed == ErrNotStarted && s.OpensIn > 0 && time.Since(s.AskedAt) >= s.OpensIn:
		return nil
	case s.Closed != nil:
		return s.Closed
	case available == 0:
		return SoldOut(r.VariantID)
	case int64(r.Quantity) > available:
		return InsufficientStock(int32(available))
	}
	return nil
}

// letsPass reports whether a snapshot of any age will do. Only a refusal needs a recent one, so a sale's few buyers go
// on to voucher-svc: with many vouchers on sale, most would otherwise wait for a snapshot. A crowd shares a new one.
func (s Snapshot) letsPass(r Request, uses int64) bool {
	const few = 8
	return uses <= few && s.Closed == nil && s.refusal(r) == nil
}
