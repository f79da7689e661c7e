package cell

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// DateOrder is "dmy", "mdy", or empty if each date must make its own clear.
type DateOrder string

var (
	errNotATime = errors.New("is not a time such as 2030-11-11 20:00")

	weekdayAndDate = regexp.MustCompile(`^([A-Z]+)[,. ]+(.*)$`)
	eastAsianDate  = regexp.MustCompile(`^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]$`)
	ordinal        = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b`)
	// wholeDate has nothing but parts and what separates them.
	wholeDate = regexp.MustCompile(`^[\dA-Z]+(?:[-/., ]+[\dA-Z]+)*[.,]?$`)
	dateParts = regexp.MustCompile(`\d+|[A-Z]+`)
	// In these the place of the month is beyond doubt.
	clearLayouts = []string{
		"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 Jan 06",
	}
)

// parseDate reads upper-case text as a midnight in UTC. A day of the week must be the date's.
func parseDate(text string, order DateOrder) (time.Time, error) {
	named := weekdayAndDate.FindStringSubmatch(text)
	if named == nil || !matches(named[1], "Mon", "Monday") {
		return parseBareDate(text, order)
	}
	date, err := parseBareDate(named[2], order)
	if err == nil && !strings.HasPrefix(strings.ToUpper(date.Weekday().String()), named[1]) {
		err = fmt.Errorf("contradicts itself: %s is a %s", date.Format("2 January 2006"), date.Weekday())
	}
	return date, err
}

func parseBareDate(text string, order DateOrder) (time.Time, error) {
	text = ordinal.ReplaceAllString(eastAsianDate.ReplaceAllString(text, "$1 $2 $3"), "$1")
	if !wholeDate.MatchString(text) {
		return time.Time{}, errNotATime
	}
	parts := strings.Join(dateParts.FindAllString(text, -1), " ")
	if date, ok := firstMatch(parts, clearLayouts...); ok {
		return date, nil
	}
	dayFirst, isDayFirst := firstMatch(parts, "2 1 2006", "2 1 06")
	monthFirst, isMonthFirst := firstMatch(parts, "1 2 2006", "1 2 06")
	hasShortYear := matches(parts, "2 1 06", "1 2 06")
	if order == "" && strings.Contains(text, ".") && !hasShortYear {
		order = "dmy" // as in every country that writes dates with dots
	}
	switch {
	case order == "dmy" && isDayFirst:
		return dayFirst, nil
	case order == "mdy" && isMonthFirst:
		return monthFirst, nil
	case !isDayFirst && !isMonthFirst:
		return time.Time{}, errNotATime
	case order != "":
		return time.Time{}, fmt.Errorf("is no date in the order %s; check --dates", order)
	case hasShortYear:
		return time.Time{}, errors.New(
			"is ambiguous, since its year has two digits; write all four, or give --dates dmy or --dates mdy")
	case !isDayFirst:
		return monthFirst, nil
	case !isMonthFirst || dayFirst.Equal(monthFirst):
		return dayFirst, nil
	}
	return time.Time{}, fmt.Errorf("is ambiguous: it is %s with --dates dmy, and %s with --dates mdy",
		dayFirst.Format("2 January"), monthFirst.Format("2 January"))
}

func firstMatch(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

func matches(text string, layouts ...string) bool {
	_, ok := firstMatch(text, layouts...)
	return ok
}
