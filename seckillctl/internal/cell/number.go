package cell

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// DecimalMark is "point", "comma", or empty if each number must make its own clear.
type DecimalMark string

// SpreadsheetDigits is how many digits of a number a spreadsheet keeps.
const SpreadsheetDigits = 15

// grouped matches digits that stand alone, in thousands, or in India's lakhs.
const grouped = `(\d+|[1-9]\d{0,2}(?:G\d{3})+|[1-9]\d?(?:G\d\d)+G\d{3})`

var (
	withPoint = regexp.MustCompile(`^` + strings.ReplaceAll(grouped, "G", `[, '’]`) + `(?:\.(\d+))?$`)
	withComma = regexp.MustCompile(`^` + strings.ReplaceAll(grouped, "G", `[. '’]`) + `(?:,(\d+))?$`)
	nonDigit  = regexp.MustCompile(`\D`)
)

// decimal is a number that is not negative. Its fraction has no trailing zeros.
type decimal struct{ whole, fraction string }

func (d decimal) String() string { return strings.TrimSuffix(d.whole+"."+d.fraction, ".") }

// decimals returns the numbers that text can mean: two for 1,234, unless mark settles it.
func decimals(text string, mark DecimalMark) (found []decimal) {
	add := func(pattern *regexp.Regexp) {
		if match := pattern.FindStringSubmatch(text); match != nil {
			number := decimal{nonDigit.ReplaceAllString(match[1], ""), strings.TrimRight(match[2], "0")}
			if len(found) == 0 || found[0] != number {
				found = append(found, number)
			}
		}
	}
	if mark != "comma" {
		add(withPoint)
	}
	if mark != "point" {
		add(withComma)
	}
	return found
}

// scaled reads the number in c, whose digits are text, as a count of units of 10^-places.
func scaled(c Cell, text string, n Notation, places int) (int64, error) {
	mark := n.Decimal
	if c.Number != "" {
		text, mark = c.Number, "point"
	}
	found := decimals(text, mark)
	switch {
	case c.rounded() || roundedNumber.MatchString(text):
		return 0, errRounded(c)
	case strings.HasPrefix(text, "-"):
		return 0, fmt.Errorf("%v is negative", c)
	case len(found) == 0 && mark != "" && c.Number == "":
		return 0, fmt.Errorf("%v is not a number with a decimal %s", c, mark)
	case len(found) == 0:
		return 0, fmt.Errorf("%v is not a number", c)
	case len(found) == 2 && (places > 0 || strings.ContainsAny(text, n.MarksInUse)):
		return 0, fmt.Errorf("%v is ambiguous: it is %v with --decimal point, and %v with --decimal comma",
			c, found[0], found[1])
	case len(found) == 2: // What has no decimals can only have thousands.
		found[0] = decimal{whole: nonDigit.ReplaceAllString(text, "")}
	}
	number := found[0]
	switch {
	case number.fraction != "" && places == 0:
		return 0, fmt.Errorf("%v is not a whole number", number)
	case len(number.fraction) > places:
		return 0, fmt.Errorf("%v has more than %d decimals", number, places)
	}
	units, err := strconv.ParseInt(number.whole+number.fraction+strings.Repeat("0", places-len(number.fraction)),
		10, 64)
	if err != nil {
		return 0, fmt.Errorf("%v is too large", c)
	}
	return units, nil
}

// DecimalMarkIn returns the character that the cell can only have meant as its decimal mark, or "".
func DecimalMarkIn(c Cell) string {
	digits, _ := c.amountAndSigns()
	last := strings.LastIndexAny(digits, ".,")
	if c.Number != "" || last < 0 {
		return ""
	}
	withPoint, withComma := withPoint.MatchString(digits), withComma.MatchString(digits)
	if mark := digits[last : last+1]; withPoint != withComma && withPoint == (mark == ".") {
		return mark
	}
	return ""
}

// checkNumber refuses a cell whose number is not the one that was typed.
func (c Cell) checkNumber() error {
	if c.Flaw == "" && (c.Shows.any(Percent) || strings.Contains(c.plain(), "%")) {
		return fmt.Errorf("%v is a percentage; write the number itself", c)
	}
	return c.checkNoTime()
}

func (c Cell) rounded() bool {
	whole, _, _ := strings.Cut(c.Number, ".")
	return len(whole) > SpreadsheetDigits
}

func errRounded(c Cell) error {
	return fmt.Errorf("%v may have been rounded by a spreadsheet; format the cell as text, and type all its digits", c)
}

// Whole reads a whole number that is not negative.
func Whole[N int32 | int64](c Cell, n Notation) (N, error) {
	if err := c.checkNumber(); err != nil {
		return 0, err
	}
	number, err := scaled(c, c.plain(), n, 0)
	if int64(N(number)) != number {
		return 0, fmt.Errorf("%v is too large", c)
	}
	return N(number), err
}

// FormatWhole writes plain digits.
func FormatWhole[N int32 | int64](number N, _ Notation) string {
	return strconv.FormatInt(int64(number), 10)
}
