// Package telemetry sets up logs and traces, and measures the stages of a purchase.
package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/pkg/batch"
)

// LatencyBuckets suit anything from a cached refusal to a call that times out.
var LatencyBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

var (
	batchSize = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "seckill_batch_size", Help: "Callers that shared one round trip.",
		Buckets: prometheus.ExponentialBuckets(1, 2, 11),
	}, []string{"stage"})
	batchDuration = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "seckill_batch_duration_seconds", Help: "How long one batch ran.",
		Buckets: LatencyBuckets,
	}, []string{"stage"})
	queueDepth = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "seckill_batch_queue_depth", Help: "Callers waiting for their batch to start.",
	}, []string{"stage"})
)

// Stage returns the options of a batcher that is measured and traced under name.
func Stage(name string, timeout time.Duration) batch.Options {
	return batch.Options{
		MaxBatch: protocol.MaxBatch, MaxQueue: protocol.MaxQueue, Timeout: timeout, Observer: Observe(name),
	}
}

// StageOfSlices is Stage for callers that bring several items each. The batcher has to report how many went together.
func StageOfSlices(name string, timeout time.Duration) (_ batch.Options, size prometheus.Observer) {
	options, measures := Stage(name, timeout), newStage(name)
	size, measures.size = measures.size, prometheus.ObserverFunc(func(float64) {})
	options.Observer = measures
	return options, size
}

// Observe measures and traces a batcher under name.
func Observe(name string) batch.Observer { return newStage(name) }

func newStage(name string) stage {
	return stage{
		name, batchSize.WithLabelValues(name), batchDuration.WithLabelValues(name), queueDepth.WithLabelValues(name),
	}
}

type stage struct {
	name           string
	size, duration prometheus.Observer
	depth          prometheus.Gauge
}

func (s stage) Queued(delta int) { s.depth.Add(float64(delta)) }

func (s stage) Started(ctx context.Context, callers []context.Context) (context.Context, func(error)) {
	s.size.Observe(float64(len(callers)))
	began := time.Now()
	ctx, span := s.startSpan(ctx, callers)
	return ctx, func(err error) {
		s.duration.Observe(time.Since(began).Seconds())
		if err != nil {
			span.SetStatus(codes.Error, err.Error())
		}
		span.End()
	}
}

// startSpan continues the trace of the first sampled caller and links to all of them.
func (s stage) startSpan(ctx context.Context, callers []context.Context) (context.Context, trace.Span) {
	var links []trace.Link
	for _, caller := range callers {
		if span := trace.SpanContextFromContext(caller); span.IsSampled() {
			links = append(links, trace.Link{SpanContext: span})
		}
	}
	if len(links) == 0 {
		return ctx, trace.SpanFromContext(ctx)
	}
	return otel.Tracer("seckill").Start(trace.ContextWithSpanContext(ctx, links[0].SpanContext), "batch "+s.name,
		trace.WithLinks(links...), trace.WithAttributes(attribute.Int("batch.size", len(callers))))
}
