package cell

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/bojanz/currency"
)

// minorUnits follows an amount whose currency has no known decimals.
const minorUnits = " minor units"

// signedAmount parts an amount from a currency's sign or code on either side.
var signedAmount = regexp.MustCompile(`^([\pL\p{Sc}]*) ?(.*?) ?([\pL\p{Sc}]*)$`)

// Currency reads a code. Whether it is well formed is for voucher-svc to say.
func Currency(c Cell, _ Notation) (string, error) { return strings.ToUpper(c.plain()), nil }

// Money reads an amount in the currency's own units, and returns it in minor units.
func Money(c Cell, n Notation) (int64, error) {
	if count, ok := strings.CutSuffix(strings.ToLower(c.plain()), minorUnits); ok {
		return scaled(c, count, n.Decimal, 0)
	}
	parts := signedAmount.FindStringSubmatch(c.plain())
	sign, digits := parts[1]+parts[3], parts[2]
	places, known := currency.GetDigits(n.Currency)
	amount, err := scaled(c, digits, n.Decimal, int(places))
	switch {
	case digits == "" && c.Number == "":
		return 0, fmt.Errorf("%v is not an amount such as 19.99", c)
	case !known && err == nil && amount == 0:
		return 0, nil
	case n.Currency == "":
		return 0, fmt.Errorf("%v has no currency; add a currency column, or give --currency", c)
	case !known:
		return 0, fmt.Errorf("%.10q is no currency that seckillctl knows; correct it, or write the amount like 1999%s", n.Currency, minorUnits)
	case !standsFor(sign, n.Currency):
		return 0, fmt.Errorf("%v is not in this voucher's currency, %s", c, n.Currency)
	case err != nil:
		return 0, fmt.Errorf("as an amount of %s, %w", n.Currency, err)
	}
	return amount, nil
}

// standsFor accepts the code, the international sign such as CA$, and the one at home, such as $ or zł.
func standsFor(sign, code string) bool {
	if sign == "" || strings.EqualFold(sign, code) || code == "CNY" && sign == "元" || code == "JPY" && sign == "円" {
		return true
	}
	country := code[:2]
	for _, locale := range []string{"en", "en-" + country, strings.ToLower(country)} {
		symbol, _ := currency.GetSymbol(code, currency.NewLocale(locale))
		if sign == symbol || sign == strings.TrimLeft(symbol, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") {
			return true
		}
	}
	return false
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
