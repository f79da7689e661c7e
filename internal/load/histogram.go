package load

import (
	"math"
	"math/bits"
	"time"
)

// precisionBits is how many bits of a duration are kept after its leading one.
const precisionBits = 7

// Histogram counts durations in constant memory. Its zero value is empty.
// It is not safe for concurrent use.
type Histogram struct {
	buckets [(64 - precisionBits) << precisionBits]int
	count   int
	longest time.Duration
}

// Record counts one duration.
func (h *Histogram) Record(d time.Duration) {
	h.buckets[bucketOf(max(d, 0))]++
	h.count++
	h.longest = max(h.longest, d)
}

// Percentile returns the duration that p percent of the recorded ones do not
// exceed, too long by less than 1%. Percentile(100) is exact.
func (h *Histogram) Percentile(p float64) time.Duration {
	rank := int(math.Ceil(p * float64(h.count) / 100))
	for bucket, count := range h.buckets[:] {
		if rank -= count; rank <= 0 {
			return min(longestIn(bucket), h.longest)
		}
	}
	return h.longest
}

// bucketOf numbers buckets as floating-point numbers are laid out: the count
// of dropped bits, then the bits that are kept.
func bucketOf(d time.Duration) int {
	dropped := max(bits.Len64(uint64(d))-precisionBits-1, 0)
	return dropped<<precisionBits + int(d>>dropped)
}

func longestIn(bucket int) time.Duration {
	dropped := max(bucket>>precisionBits-1, 0)
	kept := time.Duration(bucket - dropped<<precisionBits)
	return kept<<dropped | (1<<dropped - 1)
}
