package input

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Time is an instant, written as RFC 3339, as "now", or from now as +10m or -1h.
type Time struct {
	instant time.Time
	typed   string
}

// Decode implements kong.MapperValue.
func (t *Time) Decode(ctx *kong.DecodeContext) (err error) {
	t.typed = strings.TrimSpace(nextValue(ctx))
	t.instant, err = parseTime(t.typed, time.Now())
	return err
}

// Relative returns the flag's text if it counts from now, and so is another instant on each run.
func (t *Time) Relative() (typed string, ok bool) {
	if t == nil || !strings.EqualFold(t.typed, "now") && !isOffset(t.typed) {
		return "", false
	}
	return t.typed, true
}

// String writes the instant so that it reads back the same.
func (t *Time) String() string { return t.instant.Format(time.RFC3339Nano) }

// Proto returns the instant, or nil if the flag was left out.
func (t *Time) Proto() *timestamppb.Timestamp {
	if t == nil {
		return nil
	}
	return timestamppb.New(t.instant)
}

// Bound is a Time, or the word none.
type Bound struct{ at *Time }

// Decode implements kong.MapperValue.
func (b *Bound) Decode(ctx *kong.DecodeContext) error {
	if takeNone(ctx) {
		return nil
	}
	b.at = &Time{}
	return b.at.Decode(ctx)
}

// Instant returns nil for none, and if the flag was left out.
func (b *Bound) Instant() *Time {
	if b == nil {
		return nil
	}
	return b.at
}

func isOffset(text string) bool { return strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") }

func parseTime(text string, now time.Time) (time.Time, error) {
	if strings.EqualFold(text, "now") {
		return now, nil
	}
	if isOffset(text) {
		offset, err := ParseDuration(text[1:])
		if text[0] == '-' {
			offset = -offset
		}
		return now.Add(offset), err
	}

	// RFC 3339 allows lower case, and a space for the T. People also leave out the seconds.
	canonical := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if instant, err := time.Parse(layout, canonical); err == nil {
			return instant, nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if wall, err := time.Parse(layout, canonical); err == nil {
			return time.Time{}, fmt.Errorf("%q has no time zone; %s", text, wallClockHint(wall, now.Location()))
		}
	}
	if date, err := time.Parse(time.DateOnly, canonical); err == nil {
		return time.Time{}, fmt.Errorf("%q has no time zone or time of day; %s", text, dateHint(date, now.Location()))
	}
	return time.Time{}, fmt.Errorf(
		"%q is not a time; write one like 2030-11-11T20:00:00+08:00, or +10m for ten minutes from now", text)
}

// Duration is a length of time such as 90s, 1h30m or 7d. A day is 24 hours.
type Duration time.Duration

// Decode implements kong.MapperValue.
func (d *Duration) Decode(ctx *kong.DecodeContext) error {
	text := nextValue(ctx)
	length, err := ParseDuration(strings.TrimSpace(text))
	if err == nil && length == 0 {
		return fmt.Errorf("%q is no time at all; give a duration such as 90s", text)
	}
	*d = Duration(length)
	return err
}

// OptionalDuration is a Duration, or the word none.
type OptionalDuration Duration

// Decode implements kong.MapperValue.
func (d *OptionalDuration) Decode(ctx *kong.DecodeContext) error {
	if takeNone(ctx) {
		return nil
	}
	return (*Duration)(d).Decode(ctx)
}

// Proto returns nil for none.
func (d OptionalDuration) Proto() *durationpb.Duration {
	if d == 0 {
		return nil
	}
	return durationpb.New(time.Duration(d))
}

func takeNone(ctx *kong.DecodeContext) bool {
	none := strings.EqualFold(strings.TrimSpace(ctx.Scan.Peek().String()), "none")
	if none {
		ctx.Scan.Pop()
	}
	return none
}

// days matches at most five digits, which a time.Duration can hold.
var days = regexp.MustCompile(`^(\d{1,5})d`)

// ParseDuration reads a length of time such as 90s, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	inHours := text
	if match := days.FindStringSubmatch(text); match != nil {
		count, _ := strconv.Atoi(match[1])
		inHours = fmt.Sprintf("%dh%s", 24*count, text[len(match[0]):])
	}
	length, err := time.ParseDuration(inHours)
	if err != nil || length < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 90s, 10m, 1h30m or 7d", text)
	}
	return length, nil
}
