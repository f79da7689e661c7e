package hmdp

import (
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/pkg/reason"
)

const timeLayout = "2006-01-02T15:04:05"

// localTime is a time with no zone, as Java's LocalDateTime writes it.
type localTime string

func writeTime(t *timestamppb.Timestamp, zone *time.Location) localTime {
	return localTime(t.AsTime().In(zone).Format(timeLayout + ".999"))
}

func (l localTime) read(field string, zone *time.Location) (*timestamppb.Timestamp, error) {
	text := strings.Replace(strings.TrimSpace(string(l)), " ", "T", 1)
	if len(text) == len("2006-01-02T15:04") {
		text += ":00"
	}
	t, err := time.ParseInLocation(timeLayout, text, zone)
	if err != nil {
		return nil, reason.Invalid(field, "must be a time in %s such as 2030-11-11T20:00:00, not %.40q", zone, l)
	}
	clock, _ := time.Parse(timeLayout, text)
	showsIt := func(shift time.Duration) bool { return t.Add(shift).Format(timeLayout) == clock.Format(timeLayout) }
	if !showsIt(0) || showsIt(-time.Hour) || showsIt(time.Hour) {
		return nil, reason.Invalid(field, "is not one instant in %s, where the clocks skip or repeat it", zone)
	}
	return timestamppb.New(t), nil
}
