package voucher

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/draw"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/pkg/reason"
)

// MaxAdjustments lets one audit list all of a voucher's adjustments.
const MaxAdjustments = 10_000

const maxMaskPaths = 100

// Field names a part of a voucher, as an update mask does.
type Field string

const variantsField Field = "variants"

var updatable = map[Field]func(v, from *Voucher){
	"shop_id":        func(v, from *Voucher) { v.ShopID = from.ShopID },
	"max_quantity":   func(v, from *Voucher) { v.MaxQuantity = from.MaxQuantity },
	"title":          func(v, from *Voucher) { v.Title = from.Title },
	"subtitle":       func(v, from *Voucher) { v.Subtitle = from.Subtitle },
	"rules":          func(v, from *Voucher) { v.Rules = from.Rules },
	"pay_value":      func(v, from *Voucher) { v.PayValue = from.PayValue },
	"actual_value":   func(v, from *Voucher) { v.ActualValue = from.ActualValue },
	"currency":       func(v, from *Voucher) { v.Currency = from.Currency },
	"external_ref":   func(v, from *Voucher) { v.ExternalRef = from.ExternalRef },
	"begin_time":     func(v, from *Voucher) { v.BeginTime = from.BeginTime },
	"end_time":       func(v, from *Voucher) { v.EndTime = from.EndTime },
	"per_user_limit": func(v, from *Voucher) { v.PerUserLimit = from.PerUserLimit },
	"payment_window": func(v, from *Voucher) { v.PaymentWindow = from.PaymentWindow },
	"paused":         func(v, from *Voucher) { v.Paused = from.Paused },
	"hidden":         func(v, from *Voucher) { v.Hidden = from.Hidden },

	"payment_not_needed": func(v, from *Voucher) { v.PaymentNotNeeded = from.PaymentNotNeeded },
	"redeem_begin_time":  func(v, from *Voucher) { v.RedeemBeginTime = from.RedeemBeginTime },
	"redeem_end_time":    func(v, from *Voucher) { v.RedeemEndTime = from.RedeemEndTime },
	"refund_on_lapse":    func(v, from *Voucher) { v.RefundOnLapse = from.RefundOnLapse },

	"admission":      func(v, from *Voucher) { v.Admission = from.Admission },
	"offer_window":   func(v, from *Voucher) { v.OfferWindow = from.OfferWindow },
	"draw_source":    func(v, from *Voucher) { v.DrawSource = from.DrawSource },
	"draw_beacon":    func(v, from *Voucher) { v.Beacon = from.Beacon },
	variantsField:    func(_, _ *Voucher) {}, // Updated merges them
	"waitlist_limit": func(v, from *Voucher) { v.WaitlistLimit = from.WaitlistLimit },
}

// ParseMask returns the fields that an update mask names, each once.
func ParseMask(paths []string) ([]Field, error) {
	if len(paths) == 0 {
		return nil, errBadMask("names no field")
	}
	if len(paths) > maxMaskPaths {
		return nil, reason.Invalid("update_mask", "has %d paths; the limit is %d", len(paths), maxMaskPaths)
	}
	var mask []Field
	for _, path := range paths {
		field := Field(path)
		if updatable[field] == nil {
			return nil, errBadMask(fmt.Sprintf("names %.40q", path))
		}
		if !slices.Contains(mask, field) {
			mask = append(mask, field)
		}
	}
	return mask, nil
}

// Updated returns v with the fields of mask, which ParseMask gave, taken from changes.
func (v Voucher) Updated(changes Voucher, mask []Field, defaults Defaults) (Voucher, error) {
	next := v
	next.Detach()
	for _, field := range mask {
		updatable[field](&next, &changes)
	}
	next.followPrice(v.PayValue)
	if slices.Contains(mask, variantsField) {
		if err := next.setVariants(changes.Variants); err != nil {
			return v, err
		}
	}
	if !slices.Contains(mask, "draw_beacon") && (next.Admission != v.Admission || next.DrawSource != v.DrawSource) {
		next.Beacon = BeaconUnsaid
	}
	next, err := next.completed(defaults)
	if err := cmp.Or(err, v.checkQueueChange(next, mask)); err != nil {
		return v, err
	}
	if next.Title != v.Title || next.Rules != v.Rules || next.ActualValue != v.ActualValue || v.renames(next) {
		next.TermsVersion++
	}
	if v.inUse() {
		return next, cmp.Or(v.checkFixedTerms(next), v.checkFixedVariants(next), v.checkFixedQueueTerms(next))
	}
	if v.movesDraw(next) && !v.DrawTime.IsZero() { // it was held without entrants, and its seed is known
		next.Seed, next.PublicValue, next.BeaconSignature, next.DrawTime = draw.NewSeed(), "", "", time.Time{}
	}
	return next, nil
}

// checkFixedTerms protects those who have bought or joined.
// It also lets order-svc act on a limit or a window that it read earlier.
func (v Voucher) checkFixedTerms(next Voucher) error {
	switch {
	case next.PayValue != v.PayValue || next.Currency != v.Currency || next.PaymentNotNeeded != v.PaymentNotNeeded:
		return reason.PriceFixed.Errorf("pay_value, currency and payment_not_needed cannot change once someone has " +
			"bought or joined; create another voucher")
	case next.ShopID != v.ShopID:
		return reason.Invalid("voucher.shop_id", "cannot change once someone has bought or joined")
	case next.PerUserLimit < v.PerUserLimit:
		return reason.Invalid("voucher.per_user_limit",
			"can be raised but not lowered once someone has bought or joined; it is %d", v.PerUserLimit)
	case next.RedeemBeginTime.After(v.RedeemBeginTime):
		return reason.Invalid("voucher.redeem_begin_time",
			"can only move earlier, or be cleared, once someone has bought or joined")
	case !next.RedeemEndTime.IsZero() && (v.RedeemEndTime.IsZero() || next.RedeemEndTime.Before(v.RedeemEndTime)):
		return reason.Invalid("voucher.redeem_end_time",
			"can only move later, or be cleared, once someone has bought or joined")
	case v.Lapsed && !next.RedeemEndTime.Equal(v.RedeemEndTime):
		return reason.TermsFixed.Errorf("redeem_end_time cannot change: the voucher has lapsed, and its unused units are refunded")
	case v.RefundOnLapse && !next.RefundOnLapse:
		return reason.Invalid("voucher.refund_on_lapse", "cannot be turned off once someone has bought or joined")
	}
	return nil
}

func errBadMask(fault string) error {
	var names []string
	for _, field := range slices.Sorted(maps.Keys(updatable)) {
		names = append(names, string(field))
	}
	return reason.Invalid("update_mask",
		"%s, and must name some of these: %s. AdjustStock changes stock", fault, strings.Join(names, ", "))
}

// Adjustment is one change to a voucher's total stock.
type Adjustment struct {
	RequestID  string
	VoucherID  int64
	VariantID  variant.ID
	Delta      int64
	CreateTime time.Time
	// ExpectedTotal is the total stock that the caller was shown, if they say. It is not stored.
	ExpectedTotal *int64
	RequestShopID int64
}

// Request names the call that asks for it.
func (a Adjustment) Request() Request { return Request{a.RequestID, a.RequestShopID} }

// Adjusted returns v with more unsold units, or fewer if the delta is negative.
func (v Voucher) Adjusted(a Adjustment) (Voucher, error) {
	delta := a.Delta
	if v.Cancelled {
		return v, reason.SaleCancelled.Errorf("the sale has been cancelled")
	}
	v.Detach()
	c := v.Of(a.VariantID)
	if c == nil {
		return v, variant.Missing(a.VariantID)
	}
	if err := check.Expected("total_stock", a.ExpectedTotal, c.TotalStock); err != nil {
		return v, err
	}
	if delta == 0 {
		return v, reason.Invalid("delta", "must not be zero")
	}
	if err := check.Range("delta", delta, -maxStock, maxStock-v.TotalStock); err != nil {
		return v, err
	}
	if delta < 0 && c.entrantsAreOwed() {
		return v, reason.TermsFixed.Errorf(
			"units cannot be withdrawn from a draw's entrants until it has made its first offer")
	}
	if c.RemainingStock+delta < 0 {
		return v, reason.InsufficientStock.Errorf("cannot withdraw %d units: only %d are unsold",
			-delta, c.RemainingStock)
	}
	c.TotalStock += delta
	c.RemainingStock += delta
	v.AddUp()
	return v, nil
}
