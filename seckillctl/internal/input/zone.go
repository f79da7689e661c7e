package input

import (
	"fmt"
	"slices"
	"time"
)

// wallClockHint says how to write what zone's clocks show as wall, which is given as if in UTC.
func wallClockHint(wall time.Time, zone *time.Location) string {
	switch found := Readings(wall, zone); len(found) {
	case 0:
		return "in this machine's zone it does not exist, because the clocks skip it"
	case 1:
		return "for this machine's zone write " + found[0].Format(time.RFC3339Nano)
	default:
		return fmt.Sprintf("in this machine's zone it comes twice: write %s for the first or %s for the second",
			found[0].Format(time.RFC3339Nano), found[1].Format(time.RFC3339Nano))
	}
}

// dateHint offers both ends of a day, since "until the 11th" can mean either.
func dateHint(date time.Time, zone *time.Location) string {
	return fmt.Sprintf("for this machine's zone write %s for the day's start or %s for its end",
		StartOfDay(date, zone).Format(time.RFC3339), StartOfDay(date.AddDate(0, 0, 1), zone).Format(time.RFC3339))
}

// StartOfDay returns the first instant in zone of date, which is given as if in UTC.
func StartOfDay(date time.Time, zone *time.Location) time.Time {
	if found := Readings(date, zone); len(found) > 0 {
		return found[0]
	}
	return withOffsetOf(date.AddDate(0, 0, -1), date, zone) // The clocks skip midnight.
}

// Readings returns the instants at which zone's clocks show wall, earliest first.
// time.Date would pick one without a word, even where there is none.
func Readings(wall time.Time, zone *time.Location) (found []time.Time) {
	for _, days := range []int{-1, 1} {
		instant := withOffsetOf(wall.AddDate(0, 0, days), wall, zone)
		if instant.Format(time.DateTime) == wall.Format(time.DateTime) {
			found = append(found, instant)
		}
	}
	return slices.CompactFunc(found, time.Time.Equal)
}

// withOffsetOf reads wall with the offset that zone has at another time.
func withOffsetOf(other, wall time.Time, zone *time.Location) time.Time {
	_, offset := other.In(zone).Zone()
	return wall.Add(-time.Duration(offset) * time.Second).In(zone)
}
