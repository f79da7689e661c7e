package cell

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/bojanz/currency"
)

// minorUnits follows an amount whose currency has no known decimals.
const minorUnits = " minor units"

var (
	// signedAmount parts an amount from what stands on either side of it.
	signedAmount = regexp.MustCompile(`^([^\d-]*?) ?(-?\d(?:.*\d)?) ?(\D*)$`)
	// shownSigns finds the signs that a workbook's format adds to a number.
	shownSigns = regexp.MustCompile(`[\pL\p{Sc}][\pL\pM\p{Sc}./]*`)
)

// Currency reads a code. Whether it is well formed is for voucher-svc to say.
func Currency(c Cell, _ Notation) (string, error) { return strings.ToUpper(c.plain()), c.checkValue() }

// Money reads an amount in the currency's own units, and returns it in minor units.
func Money(c Cell, n Notation) (int64, error) {
	if err := c.checkNumber(); err != nil {
		return 0, err
	}
	if count, ok := strings.CutSuffix(strings.ToLower(c.plain()), minorUnits); ok {
		return scaled(c, count, n, 0)
	}
	digits, signs := c.amountAndSigns()
	places, known := currency.GetDigits(n.Currency)
	amount, err := scaled(c, digits, n, int(places))
	switch {
	case digits == "":
		return 0, fmt.Errorf("%v is not an amount such as 19.99", c)
	case !known && err == nil && amount == 0 && strings.Join(signs, "") == "":
		return 0, nil
	case n.Currency == "":
		return 0, fmt.Errorf("%v has no currency; add a currency column, or give --currency", c)
	case !known:
		return 0, fmt.Errorf("%.10q is no currency that seckillctl knows; correct it, or write the amount like 1999%s",
			n.Currency, minorUnits)
	}
	for _, sign := range signs {
		if !StandsFor(sign, n.Currency) {
			return 0, fmt.Errorf("%v is not in this voucher's currency, %s: it has %q", c, n.Currency, sign)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("as an amount of %s, %w", n.Currency, err)
	}
	return amount, nil
}

func (c Cell) amountAndSigns() (digits string, signs []string) {
	if c.Number != "" {
		return c.Number, shownSigns.FindAllString(c.plain(), -1)
	}
	if parts := signedAmount.FindStringSubmatch(c.plain()); parts != nil {
		return parts[2], []string{parts[1], parts[3]}
	}
	return "", nil
}

// FormatMoney writes minor units in the currency's own units.
func FormatMoney(amount int64, n Notation) string {
	places, known := currency.GetDigits(n.Currency)
	if !known && amount != 0 {
		return fmt.Sprint(amount, minorUnits)
	}
	digits := fmt.Sprintf("%0*d", int(places)+1, amount)
	if places == 0 {
		return digits
	}
	mark, point := ".", len(digits)-int(places)
	if n.Decimal == "comma" {
		mark = ","
	}
	text := digits[:point] + mark + digits[point:]
	if len(decimals(text, "")) == 1 {
		return text
	}
	// Three decimals could be thousands, so dinars get two or four.
	if shorter, ok := strings.CutSuffix(text, "0"); ok {
		return shorter
	}
	return text + "0"
}
