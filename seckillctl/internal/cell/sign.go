package cell

import (
	"fmt"
	"strings"
	"sync"

	"github.com/bojanz/currency"
	cldr "golang.org/x/text/currency"
)

// signsByCode holds what signsOf has found.
var signsByCode sync.Map

// StandsFor accepts a currency's code, and its sign in any language, such as Kč, CA$ or $.
func StandsFor(sign, code string) bool {
	return sign == "" || strings.EqualFold(sign, code) || signsOf(code)[strings.ReplaceAll(sign, " ", "")]
}

// signsOf tries every two-letter language, since the library lists no locales.
func signsOf(code string) map[string]bool {
	if known, found := signsByCode.Load(code); found {
		return known.(map[string]bool)
	}
	signs := map[string]bool{"円": code == "JPY"}      // the library has it as a name only
	if unit, err := cldr.ParseISO(code); err == nil { // only this library has the short signs, such as lei
		signs[fmt.Sprint(cldr.NarrowSymbol(unit))] = true
	}
	const letters = "abcdefghijklmnopqrstuvwxyz"
	for _, first := range letters {
		for _, second := range letters {
			locale := currency.Locale{Language: string(first) + string(second), Territory: code[:min(len(code), 2)]}
			symbol, _ := currency.GetSymbol(code, locale)
			sign := strings.ReplaceAll(plain(symbol), " ", "")
			// At home the country's letters are left out, and an abbreviation's dot often is.
			signs[sign], signs[strings.TrimSuffix(sign, ".")] = true, true
			if strings.HasSuffix(sign, "$") {
				signs["$"] = true
			}
		}
	}
	signsByCode.Store(code, signs)
	return signs
}
