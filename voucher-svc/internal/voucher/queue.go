package voucher

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/draw"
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

	Waiting    int64
	LastTicket int64
	// The tickets 1 to Entrants are in the draw, which gives them the places 1 to Entrants.
	// A later ticket's place is its number.
	Entrants int64
	// ServedPosition is the last place that has had its turn.
	ServedPosition int64
}

// AwaitsDraw reports whether the sale has a draw that is yet to be held.
func (s Sale) AwaitsDraw() bool { return s.Admission == Draw && s.DrawTime.IsZero() }

// Over reports whether the sale has ended or been cancelled.
func (s Sale) Over() bool { return s.State() == Ended || s.State() == Cancelled }

// Reserved returns the unsold units that are kept for those who wait.
func (s Sale) Reserved() int64 {
	if s.Over() {
		return 0
	}
	return s.RemainingStock - s.Available()
}

// StillWaiting returns how many wait for a turn that may yet come.
func (v Voucher) StillWaiting() int64 {
	if v.Over() {
		return 0
	}
	return v.Waiting
}

// DrawFacts returns what decides the voucher's draw, once that is held.
func (v Voucher) DrawFacts() draw.Facts {
	return draw.Facts{VoucherID: v.ID, Seed: v.Seed, PublicValue: v.PublicValue, Entrants: v.Entrants}
}

func (v Voucher) validateQueue() error {
	switch {
	case v.DrawSource != "" && v.Admission != Draw:
		return reason.Invalid("voucher.draw_source", "is only for a voucher whose admission is a draw")
	case v.DrawSource != "" && strings.TrimSpace(v.DrawSource) == "":
		return reason.Invalid("voucher.draw_source", "is blank; leave it out, or name a public value")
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
		(next.Admission != v.Admission || !next.BeginTime.Equal(v.BeginTime) || next.DrawSource != v.DrawSource)
}

// entrantsAreOwed is true from a draw's first entrant until its first offer.
func (v Voucher) entrantsAreOwed() bool {
	return v.Entrants > 0 && v.LastSequence == 0 && v.Waiting > 0
}

// checkFixedQueueTerms protects those who have joined.
func (v Voucher) checkFixedQueueTerms(next Voucher) error {
	switch {
	case v.movesDraw(next):
		return reason.TermsFixed.Errorf("a draw's admission, begin_time and draw_source are fixed once someone has " +
			"joined or bought; create another voucher")
	case next.Admission == FirstCome && v.Waiting > 0:
		return reason.TermsFixed.Errorf("admission cannot become first come while %d users wait", v.Waiting)
	case v.entrantsAreOwed() &&
		(next.ActualValue < v.ActualValue || next.MaxQuantity < v.MaxQuantity || next.EndTime.Before(v.EndTime) ||
			cmp.Or(next.OfferWindow, next.PaymentWindow) < cmp.Or(v.OfferWindow, v.PaymentWindow)):
		return reason.TermsFixed.Errorf("actual_value, max_quantity, " +
			"end_time and the time to pay cannot be cut until the draw has made its first offer")
	}
	return nil
}
