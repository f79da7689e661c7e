package voucher

import (
	"strings"
	"time"

	"github.com/bojanz/currency"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/internal/output"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

// terms are the flags that create and update share. One that is left out is nil.
// The aliases are the API's names for the fields.
type terms struct {
	Shop          *int64          `aliases:"shop-id" placeholder:"ID" help:"The shop that sells it."`
	Title         *string         `placeholder:"TEXT" help:"What buyers see first."`
	Subtitle      *string         `placeholder:"TEXT" help:"A second line."`
	Rules         *string         `placeholder:"TEXT" help:"The conditions of use."`
	Price         *input.Money    `aliases:"pay-value" placeholder:"AMOUNT" help:"What one unit costs, in minor units such as cents."`
	Value         *input.Money    `aliases:"actual-value" placeholder:"AMOUNT" help:"What it is worth at the till, in minor units."`
	Currency      *string         `placeholder:"CODE" help:"An ISO 4217 code, such as CNY."`
	ExternalRef   *string         `placeholder:"TEXT" help:"The shop's own name for it."`
	Begin         *input.Time     `aliases:"begin-time" placeholder:"TIME" help:"When the sale opens: RFC 3339, or +10m from now. At first, now; a draw needs it."`
	End           *input.Time     `aliases:"end-time" placeholder:"TIME" help:"When the sale closes: RFC 3339, or +2h from now."`
	PerUserLimit  *int32          `placeholder:"N" help:"Units that one user may hold; after a sale it can only rise. At first, --max-quantity."`
	MaxQuantity   *int32          `placeholder:"N" help:"Units that one order may hold. At first, 1."`
	PaymentWindow *input.Duration `placeholder:"DURATION" help:"How long an order may stay unpaid. At first, 15m."`

	PaymentNotNeeded *bool        `help:"Orders are born paid, with their code."`
	RedeemBegin      *input.Bound `aliases:"redeem-begin-time" placeholder:"TIME" help:"When it can first be redeemed, or none. After a sale it can only move earlier."`
	RedeemEnd        *input.Bound `aliases:"redeem-end-time" placeholder:"TIME" help:"When redeeming ends, or none. After a sale it can only move later."`
	RefundOnLapse    *bool        `help:"Refund the units that are unused at --redeem-end. After a sale it cannot be turned off."`

	Admission     *input.Enum[voucherv1.Admission] `placeholder:"KIND" help:"Who gets a unit: first-come, waitlist or draw. At first, first-come."`
	OfferWindow   *input.OptionalDuration          `placeholder:"DURATION" help:"How long an offer may stay unpaid. At first none, which means --payment-window."`
	WaitlistLimit *int32                           `placeholder:"N" help:"How many users may wait at once."`
	DrawSource    *string                          `placeholder:"TEXT" help:"A public value that the draw is to wait for, and its exact spelling."`
	DrawBeacon    *bool                            `negatable:"" help:"The draw waits for drand's value. At first, if voucher-svc has --drand-urls."`
}

// voucher returns a voucher with the terms that were given, and the names of their fields.
func (t terms) voucher() (*voucherv1.Voucher, []string) {
	var fields []string
	v := &voucherv1.Voucher{
		ShopId:       given(&fields, "shop_id", t.Shop),
		MaxQuantity:  given(&fields, "max_quantity", t.MaxQuantity),
		Title:        given(&fields, "title", t.Title),
		Subtitle:     given(&fields, "subtitle", t.Subtitle),
		Rules:        given(&fields, "rules", t.Rules),
		PayValue:     int64(given(&fields, "pay_value", t.Price)),
		ActualValue:  int64(given(&fields, "actual_value", t.Value)),
		Currency:     given(&fields, "currency", t.Currency),
		ExternalRef:  given(&fields, "external_ref", t.ExternalRef),
		PerUserLimit: given(&fields, "per_user_limit", t.PerUserLimit),

		PaymentNotNeeded: given(&fields, "payment_not_needed", t.PaymentNotNeeded),
		RefundOnLapse:    given(&fields, "refund_on_lapse", t.RefundOnLapse),
		Admission:        given(&fields, "admission", t.Admission).Value,
		WaitlistLimit:    given(&fields, "waitlist_limit", t.WaitlistLimit),
		DrawSource:       given(&fields, "draw_source", t.DrawSource),
	}
	if t.DrawBeacon != nil {
		v.DrawBeacon, fields = t.DrawBeacon, append(fields, "draw_beacon")
	}
	if t.RedeemBegin != nil {
		v.RedeemBeginTime, fields = t.RedeemBegin.Instant().Proto(), append(fields, "redeem_begin_time")
	}
	if t.RedeemEnd != nil {
		v.RedeemEndTime, fields = t.RedeemEnd.Instant().Proto(), append(fields, "redeem_end_time")
	}
	if t.Begin != nil {
		v.BeginTime, fields = t.Begin.Proto(), append(fields, "begin_time")
	}
	if t.End != nil {
		v.EndTime, fields = t.End.Proto(), append(fields, "end_time")
	}
	if t.PaymentWindow != nil {
		v.PaymentWindow, fields = durationpb.New(time.Duration(*t.PaymentWindow)), append(fields, "payment_window")
	}
	if t.OfferWindow != nil {
		v.OfferWindow, fields = t.OfferWindow.Proto(), append(fields, "offer_window")
	}
	return v, fields
}

// relativeTimes returns the flags that count from now: as they were typed, and with the instants that they came to.
func (t terms) relativeTimes() (typed, exact []string) {
	add := func(flag string, value *input.Time) {
		if text, ok := value.Relative(); ok {
			typed, exact = append(typed, flag+" "+text), append(exact, flag+"="+value.String())
		}
	}
	add("--begin", t.Begin)
	add("--end", t.End)
	add("--redeem-begin", t.RedeemBegin.Instant())
	add("--redeem-end", t.RedeemEnd.Instant())
	return typed, exact
}

// warn points out terms that the service has accepted, but that look like slips.
func (t terms) warn() {
	if t.Currency != nil && !knownCurrency(*t.Currency) {
		output.Warn("--currency %q is no ISO 4217 code that seckillctl knows; it cannot change once a unit is sold",
			*t.Currency)
	}
	if t.PerUserLimit != nil && *t.PerUserLimit == 0 {
		output.Warn("--per-user-limit 0 means the default, which is --max-quantity or 1, and not no limit")
	}
}

func knownCurrency(typed string) bool {
	return currency.IsValid(strings.ToUpper(strings.TrimSpace(typed)))
}

// given returns a flag's value and adds its field to fields, if the flag was given.
func given[T any](fields *[]string, field string, flag *T) (value T) {
	if flag == nil {
		return value
	}
	*fields = append(*fields, field)
	return *flag
}
