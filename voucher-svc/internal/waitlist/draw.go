package waitlist

import (
	"strings"
	"time"
	"unicode"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

const maxPublicValueLength = 1024

// NoDraw is the error for a voucher whose admission is not a draw.
func NoDraw(voucherID int64) error {
	return reason.NotFound.Errorf("voucher %d has no draw", voucherID)
}

// HoldsByItself reports whether a draw is due that waits for no public value.
func HoldsByItself(v voucher.Voucher) bool {
	return v.AwaitsDraw() && v.DrawSource == "" && !v.Now.Before(v.BeginTime) && !v.Cancelled
}

// Hold fixes the last of a draw's facts.
// The result follows from them, so there is nothing that a crash could leave half done.
func (q *Queue) Hold(publicValue string) error {
	switch {
	case q.Admission != voucher.Draw:
		return NoDraw(q.ID)
	case !q.AwaitsDraw() && publicValue == q.PublicValue:
		return nil
	case !q.AwaitsDraw():
		return reason.DrawAlreadyHeld.Errorf("the draw has been held, with the public value %q", q.PublicValue)
	case q.Cancelled:
		return reason.SaleCancelled.Errorf("the sale has been cancelled")
	case q.Now.Before(q.BeginTime):
		return reason.SaleNotStarted.Errorf("entries are open until %s", q.BeginTime.Format(time.RFC3339))
	}
	if err := checkPublicValue(publicValue, q.DrawSource); err != nil {
		return err
	}
	q.PublicValue, q.DrawTime = publicValue, q.Now
	return nil
}

// checkPublicValue trims nothing: entrants will hash the text that the source published.
func checkPublicValue(value, source string) error {
	switch {
	case source == "" && value != "": // the operator could try values until they liked the result
		return reason.Invalid("public_value", "must be empty, since the voucher has no draw_source")
	case source != "" && value == "":
		return reason.Invalid("public_value", "is required; the voucher's draw_source is %q", source)
	case value != strings.TrimSpace(value) ||
		strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return reason.Invalid("public_value",
			"must be one line, with no invisible character and no space at either end")
	}
	return check.Text("public_value", value, maxPublicValueLength)
}
