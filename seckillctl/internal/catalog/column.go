package catalog

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/xslices"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
)

// column is one field of a voucher in a sheet.
type column struct {
	name string
	// path is the field's name in the API.
	path string
	// aliases are further headings, with spaces between them.
	aliases   string
	whenEmpty emptiness
	field
}

// emptiness is what an empty cell means.
type emptiness int

const (
	keeps    emptiness = iota // A voucher keeps its value, and a new one gets the default.
	required                  // The same, but there is no default.
	clears                    // The voucher has no such thing.
)

// columnAt returns nil if no column has the path.
func columnAt(path string) *column {
	if i := slices.IndexFunc(columns, func(c *column) bool { return c.path == path }); i >= 0 {
		return columns[i]
	}
	return nil
}

func columnNames() []string { return xslices.Map(columns, func(c *column) string { return c.name }) }

func (c *column) headings() []string {
	if c.path == idPath {
		return []string{c.name} // A sheet's own "ID" is not ours.
	}
	return append(strings.Fields(c.aliases), c.name, c.path)
}

// field moves one value between cells and vouchers.
type field struct {
	parse  func(into *voucher, c cell.Cell, n cell.Notation) error
	format func(v *voucher, n cell.Notation) string
	copy   func(into, from *voucher)
	style  sheet.Kind
}

// kind is a type of value.
type kind[T comparable] struct {
	parse  func(cell.Cell, cell.Notation) (T, error)
	format func(T, cell.Notation) string
	style  sheet.Kind
}

var (
	text            = kind[string]{cell.Text, verbatim, sheet.UsersText}
	currencyCode    = kind[string]{cell.Currency, verbatim, sheet.AsIs}
	money           = kind[int64]{cell.Money, cell.FormatMoney, sheet.Number}
	count           = kind[int64]{cell.Whole[int64], cell.FormatWhole[int64], sheet.Number}
	id              = kind[int64]{cell.Whole[int64], formatIfAny[int64], sheet.Number}
	limit           = kind[int32]{parseLimit, cell.FormatWhole[int32], sheet.Number}
	optionalLimit   = kind[int32]{parseLimit, formatIfAny[int32], sheet.Number}
	admission       = kind[voucherv1.Admission]{parseAdmission, formatAdmission, sheet.AsIs}
	opening         = kind[*timestamp]{parseOpening, formatOpening, sheet.AsIs}
	beginning       = kind[*timestamp]{cell.Begin, cell.FormatTime, sheet.AsIs}
	ending          = kind[*timestamp]{cell.End, cell.FormatTime, sheet.AsIs}
	duration        = kind[*durationpb.Duration]{cell.Duration, cell.FormatDuration, sheet.AsIs}
	yesOrNo         = kind[bool]{cell.Bool, cell.FormatBool, sheet.AsIs}
	optionalYesOrNo = kind[*bool]{parseOptionalBool, formatOptionalBool, sheet.AsIs}
)

// at returns the field of this kind that place points to.
func (k kind[T]) at(place func(*voucher) *T) field {
	return field{
		parse: func(into *voucher, c cell.Cell, n cell.Notation) error {
			n.Currency = into.GetCurrency()
			value, err := k.parse(c, n)
			if err == nil {
				*place(into) = value
			}
			return err
		},
		format: func(v *voucher, n cell.Notation) string {
			n.Currency = v.GetCurrency()
			return k.format(*place(v), n)
		},
		copy:  func(into, from *voucher) { *place(into) = *place(from) },
		style: k.style,
	}
}

func verbatim(text string, _ cell.Notation) string { return text }

func formatIfAny[N int32 | int64](number N, n cell.Notation) string {
	if number == 0 {
		return ""
	}
	return cell.FormatWhole(number, n)
}

func parseOptionalBool(c cell.Cell, n cell.Notation) (*bool, error) {
	value, err := cell.Bool(c, n)
	return &value, err
}

func formatOptionalBool(value *bool, n cell.Notation) string {
	if value == nil {
		return ""
	}
	return cell.FormatBool(*value, n)
}

// parseOpening gives nil for "now", which the API reads as that.
func parseOpening(c cell.Cell, n cell.Notation) (*timestamp, error) {
	if strings.EqualFold(strings.TrimSpace(c.Text), "now") {
		return nil, nil
	}
	return cell.Begin(c, n)
}

func formatOpening(t *timestamp, n cell.Notation) string { return cmp.Or(cell.FormatTime(t, n), "now") }

var admissionSynonyms = strings.NewReplacer("waiting list", "waitlist", "wait list", "waitlist", "raffle",
	"draw", "lottery", "draw")

func parseAdmission(c cell.Cell, n cell.Notation) (voucherv1.Admission, error) {
	typed, err := cell.Text(c, n)
	var admission input.Enum[voucherv1.Admission]
	if err == nil {
		err = admission.UnmarshalText([]byte(admissionSynonyms.Replace(strings.ToLower(typed))))
	}
	return admission.Value, err
}

func formatAdmission(a voucherv1.Admission, _ cell.Notation) string {
	return strings.ToLower(output.Enum(a))
}

// parseLimit refuses 0, by which people mean no limit and the API means its default.
func parseLimit(c cell.Cell, n cell.Notation) (int32, error) {
	limit, err := cell.Whole[int32](c, n)
	if err == nil && limit == 0 {
		return 0, errors.New("0 does not mean no limit; write the most that you allow")
	}
	return limit, err
}
