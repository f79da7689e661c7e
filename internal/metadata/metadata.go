// Package metadata carries a shop's own pairs from a purchase to its order.
package metadata

import (
	"maps"
	"slices"
	"strings"

	"github.com/seckill/seckill/pkg/reason"
)

const (
	maxPairs = 16
	maxBytes = 1024
	// MaxPacked is the length of the longest Packed.
	MaxPacked = maxBytes + 2*maxPairs

	// end follows each name and each value. UTF-8 has no such byte, so nothing is escaped and the length is bounded.
	end = "\xff"
)

// Packed is pairs as they are stored. Equal pairs pack alike, and none pack as "".
type Packed string

// Pack takes pairs that protobuf has checked to be UTF-8.
func Pack(pairs map[string]string) (Packed, error) {
	if len(pairs) == 0 {
		return "", nil
	}
	if len(pairs) > maxPairs {
		return "", reason.Invalid("metadata", "must have at most %d pairs, not %d", maxPairs, len(pairs))
	}
	if _, nameless := pairs[""]; nameless {
		return "", reason.Invalid("metadata", "has a pair without a name")
	}
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		packed.WriteString(name + end + pairs[name] + end)
	}
	if size := packed.Len() - 2*len(pairs); size > maxBytes {
		return "", reason.Invalid("metadata", "must have at most %d bytes of names and values, not %d", maxBytes, size)
	}
	return Packed(packed.String()), nil
}

// Pairs is the reverse of Pack.
func (p Packed) Pairs() map[string]string {
	if p == "" {
		return nil
	}
	pairs := map[string]string{}
	for parts := strings.Split(string(p), end); len(parts) > 2; parts = parts[2:] {
		// A hand-made DecrementStock can bring any bytes, and one bad order must not fail a whole list.
		pairs[strings.ToValidUTF8(parts[0], "?")] = strings.ToValidUTF8(parts[1], "?")
	}
	return pairs
}
