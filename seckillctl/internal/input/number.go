package input

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// Numbers makes the parser read whole numbers as decimal. By default 0100 would be 64.
func Numbers() kong.Option {
	decimal := kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		n, err := parseWhole(nextValue(ctx), target.Type().Bits())
		target.SetInt(n)
		return err
	})
	return kong.OptionFunc(func(parser *kong.Kong) error {
		return errors.Join(
			kong.KindMapper(reflect.Int, decimal).Apply(parser),
			kong.KindMapper(reflect.Int32, decimal).Apply(parser),
			kong.KindMapper(reflect.Int64, decimal).Apply(parser),
		)
	})
}

func parseWhole(text string, bits int) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%q is too large", text)
	case err != nil:
		return 0, fmt.Errorf("%q is not a whole number in plain digits, such as 1000", text)
	}
	return n, nil
}

// ID is the id of a voucher or an order. It may keep the apostrophe that an export gave it.
type ID int64

// Decode implements kong.MapperValue.
func (id *ID) Decode(ctx *kong.DecodeContext) error {
	text := nextValue(ctx)
	n, err := parseWhole(strings.TrimPrefix(strings.TrimSpace(text), "'"), 64)
	if err != nil || n <= 0 {
		return fmt.Errorf("%q is not an id: ids are positive whole numbers", text)
	}
	*id = ID(n)
	return nil
}

// Money is an amount in minor units.
type Money int64

// Decode implements kong.MapperValue.
func (m *Money) Decode(ctx *kong.DecodeContext) error {
	text := nextValue(ctx)
	n, err := parseWhole(text, 64)
	if err != nil || n < 0 {
		return fmt.Errorf("%q is not an amount: give whole minor units, such as 999 for 9.99", text)
	}
	*m = Money(n)
	return nil
}
