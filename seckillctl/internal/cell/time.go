package cell

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/seckillctl/internal/input"
)

const (
	day        = 24 * time.Hour
	lastSerial = 2_958_465 // the last day of 9999
)

var (
	dateClockOffset = regexp.MustCompile(`^(.+?)[ T](\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?) ?(Z)?([+-][\d:]+)?$`)
	bareSerial      = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	span            = regexp.MustCompile(` \d\d?:\d\d-\d\d:\d\d$`)
	spellings       = strings.NewReplacer("UTC", "Z", "GMT", "Z", " AT ", " ", "A.M.", "AM", "P.M.", "PM")
	word            = regexp.MustCompile(`\pL+`)
	knownWord       = regexp.MustCompile(`^(?i:[AP]M?|M|T|Z|AT|UTC|GMT|ST|ND|RD|TH|[年月日년월일])$`)
)

// reading is what a cell says about a time.
type reading struct {
	wall     time.Time // as if in UTC
	hasClock bool
	zone     *time.Location // nil if the cell names none
}

// Begin reads the time at which something begins. A date alone means the start of that day.
func Begin(c Cell, n Notation) (*timestamppb.Timestamp, error) { return instant(c, n, true) }

// End reads the time at which something ends. It refuses a date alone, which can mean either end of that day.
func End(c Cell, n Notation) (*timestamppb.Timestamp, error) { return instant(c, n, false) }

func instant(c Cell, n Notation, acceptDate bool) (*timestamppb.Timestamp, error) {
	if err := c.checkValue(); err != nil {
		return nil, err
	}
	r, err := read(c, n.Dates)
	zone := cmp.Or(r.zone, n.Zone)
	switch {
	case errors.Is(err, errNotATime):
		return nil, fmt.Errorf("%v %w%s", c, err, strangeWordIn(c.plain()))
	case err != nil:
		return nil, fmt.Errorf("%v %w", c, err)
	case !r.hasClock && !acceptDate:
		return nil, fmt.Errorf("%v has no time of day; write %s 00:00 for the day's start, or %[2]s 24:00 for its end",
			c, r.wall.Format(time.DateOnly))
	case zone == nil:
		return nil, fmt.Errorf("%v has no time zone; give one such as --zone Europe/Berlin", c)
	case !r.hasClock:
		return timestamppb.New(input.StartOfDay(r.wall, zone)), nil
	}
	switch found := input.Readings(r.wall, zone); len(found) {
	case 0:
		return nil, fmt.Errorf("%v does not exist in %s, because the clocks skip it", c, zone)
	case 1:
		return timestamppb.New(found[0]), nil
	default:
		return nil, fmt.Errorf(
			"%v comes twice in %s, because the clocks go back; write %s for the first or %s for the second",
			c, zone, found[0].Format(time.RFC3339Nano), found[1].Format(time.RFC3339Nano))
	}
}

// strangeWordIn only explains a refusal.
func strangeWordIn(text string) string {
	for _, w := range word.FindAllString(text, -1) {
		if !knownWord.MatchString(w) && !matches(w, "Mon", "Monday", "Jan", "January") {
			return fmt.Sprintf(": it has %q", w)
		}
	}
	return ""
}

func read(c Cell, order DateOrder) (reading, error) {
	if c.Number != "" {
		return readSerial(c)
	}
	text := strings.ToUpper(c.plain())
	if bareSerial.MatchString(text) {
		return reading{}, errors.New("is a spreadsheet's count of days, which can start in 1900 or 1904; " +
			"format the cell as a date, and save again")
	}
	if span.MatchString(text) {
		return reading{}, errors.New("may be a span of time; give one time, and write a space before an offset")
	}
	if !strings.Contains(text, ":") {
		date, err := parseDate(text, order)
		return reading{wall: date}, err
	}
	parts := dateClockOffset.FindStringSubmatch(spellings.Replace(text))
	if parts == nil {
		return reading{}, errNotATime
	}
	date, dateErr := parseDate(parts[1], order)
	clock, clockErr := parseClock(strings.ReplaceAll(parts[2], " ", ""))
	r := reading{wall: date.Add(clock), hasClock: true}
	if offset := cmp.Or(parts[4], parts[3]); offset != "" {
		r.zone = fixedZone(offset)
		if r.zone == nil {
			return r, errNotATime
		}
	}
	return r, cmp.Or(dateErr, clockErr)
}

// readSerial reads a workbook's count of days, which is exact to about a millisecond.
func readSerial(c Cell) (reading, error) {
	serial, err := strconv.ParseFloat(c.Number, 64)
	switch {
	case !c.Shows.any(Date) && c.Shows.any(Hours|Seconds):
		return reading{}, errors.New("has no date")
	case !c.Shows.any(Date):
		return reading{}, errors.New("is stored as a number; format the cell as a date, and check what it then shows")
	case err != nil || serial < 1 || serial > lastSerial:
		return reading{}, errNotATime
	}
	days, fraction := math.Modf(serial)
	wall := c.Epoch.AddDate(0, 0, int(days)).Add(time.Duration(fraction * float64(day)).Round(time.Millisecond))
	if wall.Year() < 2000 { // as a spreadsheet reads 1/1/30
		return reading{}, fmt.Errorf("is in %d; write all four digits of the year", wall.Year())
	}
	return reading{wall: wall, hasClock: fraction != 0 || c.Shows.any(Hours)}, nil
}

func parseClock(text string) (time.Duration, error) {
	if text == "24:00" || text == "24:00:00" {
		return day, nil
	}
	clock, ok := firstMatch(text, "15:04", "15:04:05", "3:04PM", "3:04:05PM")
	if !ok {
		return 0, errNotATime
	}
	return clock.Sub(clock.Truncate(day)), nil
}

// FormatTime writes a time with its offset, which also keeps a spreadsheet from reformatting it.
func FormatTime(t *timestamppb.Timestamp, n Notation) string {
	if t == nil {
		return ""
	}
	return t.AsTime().In(cmp.Or(n.Zone, time.UTC)).Format(time.RFC3339Nano)
}
