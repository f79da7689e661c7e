package waitlist

import (
	"strings"
	"time"
	"unicode"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/drand"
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
	return v.AwaitsDraw() && !v.NeedsPublicValue() && !v.Now.Before(v.BeginTime) && !v.Cancelled
}

// Publication is what a draw is held with: a value from its source, its beacon's signature, or neither.
type Publication struct{ Value, Signature string }

// Hold fixes the last of a draw's facts.
// The result follows from them, so there is nothing that a crash could leave half done.
func (q *Queue) Hold(p Publication) error {
	switch {
	case q.Admission != voucher.Draw:
		return NoDraw(q.ID)
	case q.AwaitsDraw() && q.Cancelled:
		return reason.SaleCancelled.Errorf("the sale has been cancelled")
	case q.AwaitsDraw() && q.Now.Before(q.BeginTime):
		return reason.SaleNotStarted.Errorf("entries are open until %s", q.BeginTime.Format(time.RFC3339))
	}
	value, signature, err := p.valueFor(q.BeaconRound())
	switch {
	case err != nil || !q.AwaitsDraw() && value == q.PublicValue:
		return err
	case !q.AwaitsDraw():
		return reason.DrawAlreadyHeld.Errorf("the draw has been held, with the public value %q", q.PublicValue)
	case signature == "":
		if err := checkPublicValue(value, q.DrawSource); err != nil {
			return err
		}
	}
	q.PublicValue, q.BeaconSignature, q.DrawTime = value, signature, q.Now
	return nil
}

// valueFor takes no word for a beacon's value but its signature's.
func (p Publication) valueFor(round drand.Round) (string, drand.Signature, error) {
	switch {
	case round == 0 && p.Signature != "":
		return "", "", reason.Invalid("beacon_signature", "must be empty, since the voucher has no draw_beacon")
	case round == 0:
		return p.Value, "", nil
	case p.Signature == "":
		return "", "", reason.Invalid("beacon_signature", "is required: this draw takes its value from round %d of drand's quicknet", round)
	}
	signature, err := round.Verify(p.Signature)
	switch {
	case err != nil:
		return "", "", reason.Invalid("beacon_signature", "%v", err)
	case p.Value != "" && p.Value != signature.Randomness():
		return "", "", reason.Invalid("public_value", "is not the randomness of round %d; leave it out", round)
	}
	return signature.Randomness(), signature, nil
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
