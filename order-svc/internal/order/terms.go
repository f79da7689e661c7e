package order

import (
	"time"

	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/pkg/reason"
)

// TermsKey names one version of a voucher's terms, for one variant.
type TermsKey struct {
	VoucherID int64
	Version   int32
	VariantID variant.ID
}

// TermsKey returns that of the terms which the units were sold at.
func (e Entry) TermsKey() TermsKey { return TermsKey{e.VoucherID, e.TermsVersion, e.VariantID} }

// Price is what all orders of a variant have in common. The first of them fixes it.
type Price struct {
	UnitPrice        int64
	Currency         string
	PaymentNotNeeded bool
}

// Terms is what was sold. Only its Window ever changes, and only by widening.
type Terms struct {
	TermsKey
	Price
	ShopID       int64
	Title, Rules string
	VariantName  string
	ActualValue  int64
	Window       Window
}

// Window is when a voucher can be redeemed. A zero time leaves that end open.
type Window struct{ Begin, End time.Time }

// Equal reports whether two windows have the same ends.
func (w Window) Equal(other Window) bool { return w.Begin.Equal(other.Begin) && w.End.Equal(other.End) }

// Includes reports whether the window is open at a time.
func (w Window) Includes(t time.Time) bool {
	return !t.Before(w.Begin) && (w.End.IsZero() || t.Before(w.End))
}

func (w Window) refusal(now time.Time) error {
	if now.Before(w.Begin) {
		begin := w.Begin.Format(time.RFC3339)
		return &reason.Error{
			Reason: reason.NotYetValid, Message: "the voucher is valid from " + begin,
			Metadata: map[string]string{"redeem_begin_time": begin},
		}
	}
	end := w.End.Format(time.RFC3339)
	return &reason.Error{
		Reason: reason.NoLongerValid, Message: "the voucher was valid until " + end,
		Metadata: map[string]string{"redeem_end_time": end},
	}
}
