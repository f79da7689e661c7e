// Package voucher holds the rules of a sale: what a valid voucher is, how it
// may change, and who gets a unit. It knows neither gRPC nor SQL.
package voucher

import (
	"cmp"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/draw"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	maxStock             = 1_000_000_000
	maxLineLength        = 255
	maxRulesLength       = 4096
	maxPaymentWindow     = 365 * 24 * time.Hour
	defaultPaymentWindow = 15 * time.Minute
)

var currencyCode = regexp.MustCompile(`^([A-Z]{3})?$`)

// Voucher is a sale and all that describes it.
type Voucher struct {
	Sale
	ShopID           int64
	Title            string
	Subtitle         string
	Rules            string
	PayValue         int64
	Currency         string
	PaymentNotNeeded bool
	ActualValue      int64
	ExternalRef      string
	// LastVariantID only rises, so that no buyer's page can mean one variant and get another.
	LastVariantID variant.ID
	// RedeemBeginTime is zero for a voucher that can be used at once.
	RedeemBeginTime time.Time
	RefundOnLapse   bool
	// Lapsed is set once its unused units are to be refunded. It is final.
	Lapsed bool
	Queue
}

// Sale is the part of a voucher that decides a purchase, as of one reading.
type Sale struct {
	ID int64
	// Counts are the sums of its Variants, if it has any.
	Counts
	Variants []Variant
	// VariantCount is known before they are read.
	VariantCount  int
	BeginTime     time.Time
	EndTime       time.Time
	PerUserLimit  int32
	PaymentWindow time.Duration
	Paused        bool
	Hidden        bool
	LastSequence  int64
	TermsVersion  int32
	MaxQuantity   int32
	Cancelled     bool
	// HasBars is true once any user is barred from it.
	HasBars   bool
	Admission Admission
	// DrawTime is zero until a draw has been held.
	DrawTime time.Time
	// RedeemEndTime is when the voucher lapses, or zero if it never does.
	RedeemEndTime time.Time
	// Now is MySQL's time at the reading. No replica's clock opens or closes a sale.
	Now time.Time
}

// State is where a sale stands. The values are those of the API.
type State int32

// The states.
const (
	NotStarted State = iota + 1
	OnSale
	SoldOut
	Paused
	Ended
	Cancelled
)

// State returns where the sale stood when it was read.
func (s Sale) State() State { return s.StateOf(s.Counts) }

// StateOf is State for one of its variants.
func (s Sale) StateOf(c Counts) State {
	switch {
	case s.Cancelled:
		return Cancelled
	case !s.Now.Before(s.capAtLapse(s.EndTime)):
		return Ended
	case s.Paused:
		return Paused
	case s.Now.Before(s.BeginTime) || s.AwaitsDraw():
		return NotStarted
	case c.Available() == 0:
		return SoldOut
	}
	return OnSale
}

// capAtLapse keeps a voucher from being sold, offered or paid for once it cannot be used.
func (s Sale) capAtLapse(t time.Time) time.Time {
	if !s.RedeemEndTime.IsZero() && s.RedeemEndTime.Before(t) {
		return s.RedeemEndTime
	}
	return t
}

// NotFound is the error for a voucher that does not exist, or is hidden from the caller.
func NotFound(id int64) error {
	return reason.NotFound.Errorf("there is no voucher %d", id)
}

// Request names a call. Each shop's keys have request ids of their own, and the installation's have shop 0.
type Request struct {
	ID     string
	ShopID int64
}

// Reaches reports whether the caller may touch a voucher of this shop.
func (r Request) Reaches(shopID int64) bool { return r.ShopID == 0 || r.ShopID == shopID }

// Defaults are those that an installation chooses.
type Defaults struct{ Beacon bool }

// New returns the voucher that draft describes, with its defaults filled in.
func New(draft Voucher, now time.Time, defaults Defaults) (Voucher, error) {
	v := draft
	v.ID, v.Counts, v.Variants, v.Now = 0, newCounts(draft.TotalStock), nil, now
	if err := v.setVariants(xslices.Map(draft.Variants, func(given Variant) Variant {
		given.ID = 0
		return given
	})); err != nil {
		return v, err
	}
	if draft.TotalStock != 0 && draft.TotalStock != v.TotalStock {
		return v, reason.Invalid("voucher.total_stock", "is %d, but its variants have %d units; leave it out", draft.TotalStock,
			v.TotalStock)
	}
	v, err := v.completed(defaults)
	return v, cmp.Or(err, v.checkOfferWindow())
}

func (v Voucher) completed(defaults Defaults) (Voucher, error) {
	v.Currency = strings.ToUpper(strings.TrimSpace(v.Currency))
	v.MaxQuantity = cmp.Or(v.MaxQuantity, 1)
	v.PerUserLimit = cmp.Or(v.PerUserLimit, v.MaxQuantity)
	v.PaymentWindow = cmp.Or(v.PaymentWindow, defaultPaymentWindow)
	v.Admission = cmp.Or(v.Admission, FirstCome)
	if v.Admission == Draw && v.Seed == "" {
		v.Seed = draw.NewSeed()
	}
	if v.Beacon == BeaconUnsaid {
		v.Beacon = BeaconIf(defaults.Beacon && v.Admission == Draw && v.DrawSource == "")
	}
	if v.BeginTime.IsZero() {
		if v.Admission == Draw {
			return v, errDrawNeedsTime
		}
		v.BeginTime = v.Now
	}
	return v, cmp.Or(v.validate(), v.validateVariants(), v.validateQueue())
}

func (v Voucher) validate() error {
	if err := cmp.Or(
		check.OptionalID("voucher.shop_id", v.ShopID),
		check.Text("voucher.title", v.Title, maxLineLength),
		check.Text("voucher.subtitle", v.Subtitle, maxLineLength),
		check.Text("voucher.rules", v.Rules, maxRulesLength),
		check.Text("voucher.external_ref", v.ExternalRef, maxLineLength),
		check.Range("voucher.pay_value", v.PayValue, 0, math.MaxInt64),
		check.Range("voucher.actual_value", v.ActualValue, 0, math.MaxInt64),
		check.Range("voucher.total_stock", v.TotalStock, 0, maxStock),
		check.Range("voucher.max_quantity", v.MaxQuantity, 1, protocol.MaxUnitsPerUser),
		check.Range("voucher.per_user_limit", v.PerUserLimit, 1, protocol.MaxUnitsPerUser),
		check.Range("voucher.payment_window", v.PaymentWindow, time.Millisecond, maxPaymentWindow),
		check.OptionalTime("voucher.begin_time", v.BeginTime),
		check.OptionalTime("voucher.end_time", v.EndTime),
		check.OptionalTime("voucher.redeem_begin_time", v.RedeemBeginTime),
		check.OptionalTime("voucher.redeem_end_time", v.RedeemEndTime),
	); err != nil {
		return err
	}
	switch {
	case strings.TrimSpace(v.Title) == "":
		return reason.Invalid("voucher.title", "is required")
	case max(v.PayValue, v.ActualValue) > math.MaxInt64/int64(v.MaxQuantity):
		return reason.Invalid("voucher.max_quantity",
			"is too large for this pay_value and actual_value: an order's total would overflow")
	case !currencyCode.MatchString(v.Currency):
		return reason.Invalid("voucher.currency", "must be three letters, such as USD")
	case v.EndTime.IsZero():
		return reason.Invalid("voucher.end_time", "is required")
	case !v.EndTime.After(v.BeginTime):
		return reason.Invalid("voucher.end_time", "must be after begin_time, %s", v.BeginTime.Format(time.RFC3339))
	case !v.RedeemEndTime.IsZero() && !v.RedeemEndTime.After(v.RedeemBeginTime):
		return reason.Invalid("voucher.redeem_end_time",
			"must be after redeem_begin_time, %s", v.RedeemBeginTime.Format(time.RFC3339))
	case !v.RedeemEndTime.IsZero() && !v.RedeemEndTime.After(v.BeginTime):
		return reason.Invalid("voucher.redeem_end_time",
			"must be after begin_time, %s, or no unit could be used", v.BeginTime.Format(time.RFC3339))
	}
	return nil
}
