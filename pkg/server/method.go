package server

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
)

var (
	calls = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seckill_calls_total", Help: "Finished calls. The reason is empty for OK.",
	}, []string{"method", "code", "reason"})
	callDuration = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "seckill_call_duration_seconds", Help: "Time from a call's arrival to its answer.",
		Buckets: telemetry.LatencyBuckets,
	}, []string{"method"})
	callsInFlight = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "seckill_calls_in_flight", Help: "Calls and streams in progress.",
	}, []string{"method"})
)

// method is one RPC's rule and measurements.
type method struct {
	name     string
	roles    auth.Role
	inFlight atomic.Int64
	gauge    prometheus.Gauge // inFlight, for Prometheus
	ok       prometheus.Counter
	duration prometheus.Observer
	logs     rate.Sometimes // an outage fails thousands of calls a second
	last     atomic.Pointer[countedAnswer]
}

// countedAnswer is kept for the next call: a sold-out sale sends the same one to its whole crowd.
type countedAnswer struct {
	answer
	calls prometheus.Counter
}

func newMethod(name string, roles auth.Role) *method {
	// Prometheus sees no increase in a series whose first sample is already the whole burst.
	for r := range reasonCodes {
		failedCalls(name, r)
	}
	return &method{
		name:     name,
		roles:    roles,
		gauge:    callsInFlight.WithLabelValues(name),
		ok:       calls.WithLabelValues(name, "OK", ""),
		duration: callDuration.WithLabelValues(name),
		logs:     rate.Sometimes{Interval: time.Second},
	}
}

func failedCalls(method string, r reason.Reason) prometheus.Counter {
	return calls.WithLabelValues(method, codeOf(r).String(), string(r))
}

// finish counts a call and returns what its caller is told.
func (m *method) finish(ctx context.Context, err error) error {
	if err == nil {
		m.ok.Inc()
		return nil
	}
	failure := explain(ctx, err)
	if failure.Cause != nil {
		m.logs.Do(func() {
			slog.Error("calls are failing", "method", m.name, "reason", failure.Reason, "error", failure)
		})
	}
	a := m.last.Load()
	if a == nil || a.failure != failure {
		a = &countedAnswer{newAnswer(failure), failedCalls(m.name, failure.Reason)}
		m.last.Store(a)
	}
	a.calls.Inc()
	return a.send(ctx)
}
