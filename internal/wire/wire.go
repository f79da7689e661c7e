// Package wire holds the conversions that both services need between Go values and protobuf.
package wire

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// Time reads a timestamp at MySQL's precision. An unset one is the zero time.
func Time(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime().Truncate(time.Microsecond)
}

// Timestamp writes a time. The zero time is left unset.
func Timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

// Each converts every element of a list.
func Each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}
