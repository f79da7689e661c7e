package load

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const (
	longestLatency    = 24 * time.Hour
	significantDigits = 3
)

// Histogram counts durations in constant memory. Its zero value is empty. It is not safe for concurrent use.
type Histogram struct{ counts *hdrhistogram.Histogram }

// Record counts one duration.
func (h *Histogram) Record(d time.Duration) {
	if h.counts == nil {
		h.counts = hdrhistogram.New(1, int64(longestLatency), significantDigits)
	}
	_ = h.counts.RecordValue(int64(min(max(d, 0), longestLatency))) // it fails only out of range
}

// Percentile returns the duration that p percent of the recorded ones do not exceed, to within 0.1%.
func (h *Histogram) Percentile(p float64) time.Duration {
	if h.counts == nil {
		return 0
	}
	return time.Duration(h.counts.ValueAtPercentile(p))
}
