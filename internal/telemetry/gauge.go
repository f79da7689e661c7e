package telemetry

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// ExportGauge reads a figure at each scrape, so that it is right while the job that should lower it is failing.
func ExportGauge(name, help string, read func(context.Context) (float64, error)) {
	options := prometheus.GaugeOpts{Name: name, Help: help + " Every replica reports the same; NaN if MySQL is down."}
	promauto.NewGaugeFunc(options, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		figure, err := read(ctx)
		if err != nil {
			return math.NaN()
		}
		return figure
	})
}
