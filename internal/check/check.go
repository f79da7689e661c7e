// Package check validates the fields of a request. Each error names its field;
// join several with cmp.Or to get the first.
package check

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/seckill/seckill/pkg/reason"
)

// MaxKeyBytes bounds user ids, request ids and payment references.
const MaxKeyBytes = 128

// ID requires a voucher's or an order's id.
func ID(field string, id int64) error {
	if id <= 0 {
		return reason.Invalid(field, "must be a positive id, not %d", id)
	}
	return nil
}

// OptionalID is ID for a field that may be left out.
func OptionalID(field string, id int64) error {
	if id == 0 {
		return nil
	}
	return ID(field, id)
}

// Key requires an opaque identifier that the caller chose.
func Key(field, key string) error {
	if key == "" {
		return reason.Invalid(field, "is required")
	}
	return OptionalKey(field, key)
}

// List requires from 1 to limit items.
func List[Item any](field string, items []Item, limit int) error {
	if len(items) == 0 || len(items) > limit {
		return reason.Invalid(field, "must have 1 to %d items, not %d", limit, len(items))
	}
	return nil
}

// Keys requires a List of keys.
func Keys(field string, keys []string, limit int) error {
	if err := List(field, keys, limit); err != nil {
		return err
	}
	for i, key := range keys {
		if Key(field, key) != nil {
			return Key(fmt.Sprintf("%s[%d]", field, i), key)
		}
	}
	return nil
}

// OptionalKey is Key for a field that may be left out.
func OptionalKey(field, key string) error {
	if len(key) > MaxKeyBytes {
		return reason.Invalid(field, "is %d bytes long; the limit is %d", len(key), MaxKeyBytes)
	}
	if !utf8.ValidString(key) {
		return reason.Invalid(field, "is not UTF-8")
	}
	return nil
}

// Text bounds text for people, in characters.
func Text(field, text string, limit int) error {
	if length := utf8.RuneCountInString(text); length > limit {
		return reason.Invalid(field, "is %d characters long; the limit is %d", length, limit)
	}
	return nil
}

// Range requires low <= value <= high.
func Range[Value ~int | ~int32 | ~int64](field string, value, low, high Value) error {
	switch {
	case value < low:
		return reason.Invalid(field, "must be at least %v, not %v", low, value)
	case value > high:
		return reason.Invalid(field, "must be at most %v, not %v", high, value)
	}
	return nil
}

// Within is Range for a figure whose caller cannot know its bounds. It names both.
func Within[Value ~int32 | ~int64](field string, value, low, high Value) error {
	if value < low || value > high {
		return reason.Invalid(field, "must be at least %d and at most %d, not %d", low, high, value)
	}
	return nil
}

// Time requires a time that MySQL can store.
func Time(field string, t time.Time) error {
	if t.Year() < 1970 || t.Year() > 9999 {
		return reason.Invalid(field, "must be in the years 1970 to 9999")
	}
	return nil
}

// OptionalTime is Time for a field that may be left out.
func OptionalTime(field string, t time.Time) error {
	if t.IsZero() {
		return nil
	}
	return Time(field, t)
}
