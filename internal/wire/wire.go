// Package wire holds the conversions that both services need between Go values and protobuf.
package wire

import (
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/pkg/reason"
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

// CheckEnum refuses a number that the enum does not define.
func CheckEnum(field string, value protoreflect.Enum) error {
	if value.Descriptor().Values().ByNumber(value.Number()) == nil {
		return reason.Invalid(field, "is %d, which is no %s", value.Number(), value.Descriptor().Name())
	}
	return nil
}

// RequireEnum is CheckEnum for a field that may not be left out.
func RequireEnum(field string, value protoreflect.Enum) error {
	if value.Number() == 0 {
		return reason.Invalid(field, "is required")
	}
	return CheckEnum(field, value)
}

// Each converts every element of a list.
func Each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}
