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

	weekday   = regexp.MustCompile(`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*`)
	dateParts = regexp.MustCompile(`\d+|[A-Z]{3,}`)
	// In these the place of the month is beyond doubt.
	clearLayouts = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 Jan 06"}
)

// parseDate reads upper-case text as a midnight in UTC.
func parseDate(text string, order DateOrder) (time.Time, error) {
	parts := strings.Join(dateParts.FindAllString(weekday.ReplaceAllString(text, ""), -1), " ")
	if date, ok := firstMatch(parts, clearLayouts...); ok {
		return date, nil
	}
	dayFirst, isDayFirst := firstMatch(parts, "2 1 2006", "2 1 06")
	monthFirst, isMonthFirst := firstMatch(parts, "1 2 2006", "1 2 06")
	_, hasShortYear := firstMatch(parts, "2 1 06", "1 2 06")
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
		return time.Time{}, errors.New("is ambiguous, since its year has two digits; write all four, or give --dates dmy or --dates mdy")
	case !isDayFirst:
		return monthFirst, nil
	case !isMonthFirst || dayFirst.Equal(monthFirst):
		return dayFirst, nil
	}
	return time.Time{}, fmt.Errorf("is ambiguous: it is %s with --dates dmy, and %s with --dates mdy", dayFirst.Format("2 January"), monthFirst.Format("2 January"))
}

func firstMatch(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}
