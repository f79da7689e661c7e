package output

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Text makes a user's text safe to show. Characters that would steer a
// terminal, break the line or reorder it are written as escapes such as \x1b.
func Text(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Int writes a number in plain digits, so that it can be pasted into a command.
func Int[N ~int | ~int32 | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// IntIfAny is Int, but writes "" for 0.
func IntIfAny[N ~int | ~int32 | ~int64](n N) string {
	if n == 0 {
		return ""
	}
	return Int(n)
}

// Money writes an amount without guessing where its currency puts the decimal point.
func Money(amount int64, currency string) string {
	if currency == "" {
		return Int(amount) + " minor units"
	}
	return Int(amount) + " minor units of " + currency
}

// Time writes an instant as RFC 3339 in this machine's zone, or "" if it is unset.
func Time(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Local().Format(time.RFC3339)
}

// ProtoEnum is any of the API's enums.
type ProtoEnum interface {
	~int32
	protoreflect.Enum
	fmt.Stringer
}

// Enum writes VOUCHER_STATE_ON_SALE as ON_SALE, and the unspecified value as "".
func Enum[E ProtoEnum](value E) string {
	if value == 0 {
		return ""
	}
	return strings.TrimPrefix(value.String(), strings.TrimSuffix(E(0).String(), "UNSPECIFIED"))
}
