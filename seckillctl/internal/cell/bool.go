package cell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Spreadsheets save TRUE and FALSE in their own language.
var (
	yes = strings.Fields("yes y true 1 x wahr ja vrai oui verdadero sí si sì vero verdadeiro sim waar sant sand tosi " +
		"prawda истина да 是 はい")
	no = strings.Fields(
		"no n false 0 falsch nein faux non falso não onwaar nee falskt falsk usann epätosi fałsz ложь нет 否 いいえ")
)

// Bool reads yes or no.
func Bool(c Cell, _ Notation) (bool, error) {
	if err := c.checkNoTime(); err != nil {
		return false, err
	}
	word := strings.ToLower(cmp.Or(c.Number, c.plain()))
	if !slices.Contains(yes, word) && !slices.Contains(no, word) {
		return false, fmt.Errorf("%v is neither yes nor no", c)
	}
	return slices.Contains(yes, word), nil
}

// FormatBool writes words that no spreadsheet translates.
func FormatBool(value bool, _ Notation) string {
	if value {
		return "yes"
	}
	return "no"
}
