package cell

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/seckillctl/internal/input"
)

var (
	stopwatch = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d)$`)
	// withUnits has no number without its unit, so that "1 30m" is not read as 130m.
	withUnits = regexp.MustCompile(`^(?:[\d.]+ ?[a-zµ]+ ?)+$`)
	unitWord  = regexp.MustCompile(`(?:(d)ay|(h)(?:ou)?r|(m)in(?:ute)?|(s)ec(?:ond)?)s?`)
	zeroUnits = regexp.MustCompile(`(h)0m0s$|(m)0s$`)
)

// Duration reads a length of time such as 15m, 15 minutes or 0:15:00.
func Duration(c Cell, _ Notation) (*durationpb.Duration, error) {
	if err := c.checkValue(); err != nil {
		return nil, err
	}
	text := stopwatch.ReplaceAllString(strings.ToLower(c.plain()), "${1}h${2}m${3}s")
	if c.Number != "" {
		text = shownDuration(c)
	}
	length, err := input.ParseDuration(unitWord.ReplaceAllString(strings.ReplaceAll(text, " ", ""), "$1$2$3$4"))
	if err != nil || length == 0 || !withUnits.MatchString(text) {
		return nil, fmt.Errorf("%v is not a length of time with its unit, such as 90s, 15m, 1h30m or 7d", c)
	}
	return durationpb.New(length), nil
}

// shownDuration returns "" unless the cell shows all of its length.
// Without seconds, 15:00 may have been typed for minutes.
func shownDuration(c Cell) string {
	days, err := strconv.ParseFloat(c.Number, 64)
	if err != nil || c.Shows&^Elapsed != Hours|Seconds || days >= 1 && !c.Shows.any(Elapsed) {
		return ""
	}
	return fmt.Sprintf("%.3fs", days*day.Seconds())
}

// FormatDuration writes 15m for 15m0s.
func FormatDuration(d *durationpb.Duration, _ Notation) string {
	if d == nil {
		return ""
	}
	return zeroUnits.ReplaceAllString(d.AsDuration().String(), "$1$2")
}
