package voucher

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

// terms are the flags that create and update share. One that is left out is nil.
// The aliases are the API's names for the fields.
type terms struct {
	Title         *string         `placeholder:"TEXT" help:"What buyers see first."`
	Subtitle      *string         `placeholder:"TEXT" help:"A second line."`
	Rules         *string         `placeholder:"TEXT" help:"The conditions of use."`
	Price         *input.Money    `aliases:"pay-value" placeholder:"AMOUNT" help:"What it costs, in minor units such as cents."`
	Value         *input.Money    `aliases:"actual-value" placeholder:"AMOUNT" help:"What it is worth at the till, in minor units."`
	Currency      *string         `placeholder:"CODE" help:"Three letters, such as CNY."`
	ExternalRef   *string         `placeholder:"TEXT" help:"The shop's own name for it."`
	Begin         *input.Time     `aliases:"begin-time" placeholder:"TIME" help:"When the sale opens: RFC 3339, or +10m from now. At first, now."`
	End           *input.Time     `aliases:"end-time" placeholder:"TIME" help:"When the sale closes: RFC 3339, or +2h from now."`
	PerUserLimit  *int32          `placeholder:"N" help:"Live orders that one user may hold; it can only rise. At first, 1."`
	PaymentWindow *input.Duration `placeholder:"DURATION" help:"How long an order may stay unpaid. At first, 15m."`
}

// voucher returns a voucher with the terms that were given, and the names of their fields.
func (t terms) voucher() (*voucherv1.Voucher, []string) {
	var fields []string
	v := &voucherv1.Voucher{
		Title:        given(&fields, "title", t.Title),
		Subtitle:     given(&fields, "subtitle", t.Subtitle),
		Rules:        given(&fields, "rules", t.Rules),
		PayValue:     int64(given(&fields, "pay_value", t.Price)),
		ActualValue:  int64(given(&fields, "actual_value", t.Value)),
		Currency:     given(&fields, "currency", t.Currency),
		ExternalRef:  given(&fields, "external_ref", t.ExternalRef),
		PerUserLimit: given(&fields, "per_user_limit", t.PerUserLimit),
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
	return v, fields
}

// given returns a flag's value and adds its field to fields, if the flag was given.
func given[T any](fields *[]string, field string, flag *T) (value T) {
	if flag == nil {
		return value
	}
	*fields = append(*fields, field)
	return *flag
}
