package voucher

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/drand"
	"github.com/seckill/seckill/internal/draw"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/pkg/reason"
)

// MaxWaiting bounds a queue.
const MaxWaiting = draw.MaxEntrants

// Admission is how units find their buyers. The values are stored, and are those of the API.
type Admission int32

// The kinds of admission.
const (
	FirstCome Admission = iota + 1
	Waitlist
	Draw
)

// Queue is what a voucher's row holds of its waiting list and its draw.
type Queue struct {
	// OfferWindow is zero for the payment window, and WaitlistLimit for MaxWaiting.
	OfferWindow   time.Duration
	WaitlistLimit int32
	DrawSource    string
	// Seed is secret until DrawTime.
	Seed        string
	PublicValue string
	Beacon      Beacon
	// BeaconSignature is what PublicValue follows from.
	BeaconSignature drand.Signature
}

// Beacon says whether a draw's public value is drand's. The values are stored.
type Beacon int8

// Only a request can leave it unsaid.
const (
	BeaconUnsaid Beacon = iota
	BeaconOff
	BeaconOn
)

// BeaconIf returns BeaconOn or BeaconOff.
func BeaconIf(on bool) Beacon {
	if on {
		return BeaconOn
	}
	return BeaconOff
}

// BeaconRound returns the round that the draw waits for, or 0 if it uses no beacon.
func (v Voucher) BeaconRound() drand.Round {
	if v.Beacon != BeaconOn {
		return 0
	}
	return drand.RoundFor(v.BeginTime)
}

// NeedsPublicValue reports whether a draw cannot be held as soon as its entries close.
func (q Queue) NeedsPublicValue() bool { return q.DrawSource != "" || q.Beacon == BeaconOn }

// AwaitsDraw reports whether the sale has a draw that is yet to be held.
func (s Sale) AwaitsDraw() bool { return s.Admission == Draw && s.DrawTime.IsZero() }

// Over reports whether the sale has ended or been cancelled.
func (s Sale) Over() bool { return s.State() == Ended || s.State() == Cancelled }

// Reserved returns the unsold units that are kept for those who wait.
func (s Sale) Reserved(c Counts) int64 {
	if s.Over() {
		return 0
	}
	return c.RemainingStock - c.Available()
}

// StillWaiting returns how many wait for a turn that may yet come.
func (s Sale) StillWaiting(c Counts) int64 {
	if s.Over() {
		return 0
	}
	return c.Waiting
}

// DrawFacts returns what decides a variant's draw, once that is held.
func (v Voucher) DrawFacts(id variant.ID) draw.Facts {
	return draw.Facts{VoucherID: v.ID, VariantID: id, Seed: v.Seed, PublicValue: v.PublicValue, Entrants: v.Of(id).Entrants}
}

func (v Voucher) validateQueue() error {
	switch {
	case v.DrawSource != "" && v.Admission != Draw:
		return reason.Invalid("voucher.draw_source", "is only for a voucher whose admission is a draw")
	case v.DrawSource != "" && strings.TrimSpace(v.DrawSource) == "":
		return reason.Invalid("voucher.draw_source", "is blank; leave it out, or name a public value")
	case v.Beacon == BeaconOn && v.Admission != Draw:
		return reason.Invalid("voucher.draw_beacon", "is only for a voucher whose admission is a draw")
	case v.Beacon == BeaconOn && v.DrawSource != "":
		return reason.Invalid("voucher.draw_beacon", "cannot be set together with draw_source: a draw has one public value")
	}
	return cmp.Or(
		check.Range("voucher.admission", v.Admission, FirstCome, Draw),
		check.Range("voucher.offer_window", cmp.Or(v.OfferWindow, v.PaymentWindow), time.Millisecond, maxPaymentWindow),
		check.Range("voucher.waitlist_limit", v.WaitlistLimit, 0, MaxWaiting),
		check.Text("voucher.draw_source", v.DrawSource, maxLineLength),
	)
}

var errDrawNeedsTime = reason.Invalid("voucher.begin_time",
	"is required for a draw: give a time to close entries, late enough for users to enter")

// checkOfferWindow refuses a window that would do nothing.
func (v Voucher) checkOfferWindow() error {
	switch {
	case v.OfferWindow == 0:
	case v.Admission == FirstCome:
		return reason.Invalid("voucher.offer_window",
			"would do nothing, since only a waiting list or a draw makes offers; clear it")
	case v.PaymentNotNeeded:
		return reason.Invalid("voucher.offer_window",
			"would do nothing, since an offer that needs no payment never expires; "+
				"clear it, or have offers accepted by a payment of 0")
	}
	return nil
}

// checkQueueChange refuses what New would, but only if this change brings it about: a stored voucher stays editable.
func (v Voucher) checkQueueChange(next Voucher, mask []Field) error {
	if v.Admission != Draw && next.Admission == Draw && !slices.Contains(mask, "begin_time") &&
		!v.Now.Before(v.BeginTime) {
		return errDrawNeedsTime
	}
	if next.OfferWindow == v.OfferWindow && v.checkOfferWindow() != nil {
		return nil
	}
	return next.checkOfferWindow()
}

// movesDraw reports whether a change makes, ends or reschedules a draw.
func (v Voucher) movesDraw(next Voucher) bool {
	return (v.Admission == Draw || next.Admission == Draw) &&
		(next.Admission != v.Admission || !next.BeginTime.Equal(v.BeginTime) || next.DrawSource != v.DrawSource || next.Beacon != v.Beacon)
}

// owesEntrants reports whether any variant's entrants are owed.
func (v Voucher) owesEntrants() bool {
	for _, c := range v.EachVariant {
		if c.entrantsAreOwed() {
			return true
		}
	}
	return false
}

// checkFixedQueueTerms protects those who have joined.
func (v Voucher) checkFixedQueueTerms(next Voucher) error {
	switch {
	case v.movesDraw(next):
		return reason.TermsFixed.Errorf("a draw's admission, begin_time, draw_source and draw_beacon are fixed once someone has " +
			"joined or bought; create another voucher")
	case next.Admission == FirstCome && v.Waiting > 0:
		return reason.TermsFixed.Errorf("admission cannot become first come while %d users wait", v.Waiting)
	case v.owesEntrants() &&
		(next.ActualValue < v.ActualValue || next.MaxQuantity < v.MaxQuantity || next.EndTime.Before(v.EndTime) ||
			cmp.Or(next.OfferWindow, next.PaymentWindow) < cmp.Or(v.OfferWindow, v.PaymentWindow)):
		return reason.TermsFixed.Errorf("actual_value, max_quantity, " +
			"end_time and the time to pay cannot be cut until the draw has made its first offer")
	}
	return nil
}
