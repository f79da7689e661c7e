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
	unitWord  = regexp.MustCompile(`(?:(d)ay|(h)(?:ou)?r|(m)in(?:ute)?|(s)ec(?:ond)?)s?`)
	zeroUnits = regexp.MustCompile(`(h)0m0s$|(m)0s$`)
)

// Duration reads a length of time such as 15m, 15 minutes or 0:15:00.
func Duration(c Cell, _ Notation) (*durationpb.Duration, error) {
	text := strings.ToLower(strings.ReplaceAll(c.plain(), " ", ""))
	if days, err := strconv.ParseFloat(c.Number, 64); err == nil && strings.Contains(text, ":") {
		text = fmt.Sprintf("%.3fs", days*day.Seconds())
	}
	text = unitWord.ReplaceAllString(stopwatch.ReplaceAllString(text, "${1}h${2}m${3}s"), "$1$2$3$4")
	length, err := input.ParseDuration(text)
	if err != nil || length == 0 {
		return nil, fmt.Errorf("%v is not a length of time with its unit, such as 90s, 15m, 1h30m or 7d", c)
	}
	return durationpb.New(length), nil
}

// FormatDuration writes 15m for 15m0s.
func FormatDuration(d *durationpb.Duration, _ Notation) string {
	if d == nil {
		return ""
	}
	return zeroUnits.ReplaceAllString(d.AsDuration().String(), "$1$2")
}
