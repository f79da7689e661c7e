package feed

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// ExportLag publishes how far the feed is behind, read at each scrape so that it is right while the job is failing.
func (f *Feed) ExportLag() {
	promauto.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "seckill_feed_lag_seconds", Help: "The age of the oldest change that is not yet published. Every replica reports the same; NaN if MySQL is down.",
	}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		lag, err := f.lag(ctx)
		if err != nil {
			return math.NaN()
		}
		return lag.Seconds()
	})
}

func (f *Feed) lag(ctx context.Context) (time.Duration, error) {
	oldest, err := unpublishedRuns(ctx, f.pools.Background, nil, 1)
	if err != nil || len(oldest) == 0 {
		return 0, err
	}
	s, err := readState(ctx, f.pools.Background, "")
	return s.now.Sub(oldest[0].changeTime), err
}
