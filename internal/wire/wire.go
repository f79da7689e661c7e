// Package wire holds the conversions that both services need between Go values and protobuf.
package wire

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/check"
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

// CheckTime refuses a caller's timestamp that Time would misread: it takes the
// year 1 for unset, and carries stray nanos into the seconds.
func CheckTime(field string, t *timestamppb.Timestamp) error {
	if t == nil {
		return nil
	}
	return cmp.Or(check.Time(field, t.AsTime()), checkWellFormed(field, t.CheckValid(), t.GetSeconds(), t.GetNanos()))
}

// CheckDuration refuses a caller's duration that protobuf does not allow.
func CheckDuration(field string, d *durationpb.Duration) error {
	if d == nil {
		return nil
	}
	return checkWellFormed(field, d.CheckValid(), d.GetSeconds(), d.GetNanos())
}

func checkWellFormed(field string, flaw error, seconds int64, nanos int32) error {
	if flaw != nil {
		return reason.Invalid(field, "is out of range, with %d seconds and %d nanos", seconds, nanos)
	}
	return nil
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
