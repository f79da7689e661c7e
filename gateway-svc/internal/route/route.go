// Package route stands before every handler of the gateway. It admits a request, bounds its time, and measures it.
package route

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/gateway-svc/internal/upstream"
	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/pkg/reason"
)

// WritePatience is how long a reply, or one event of a stream, may wait for its reader.
const WritePatience = 30 * time.Second

var (
	requests = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seckill_http_requests_total", Help: "Finished requests. The reason is empty for OK.",
	}, []string{"route", "reason"})
	requestDuration = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "seckill_http_request_duration_seconds",
		Help:    "Time from a request's arrival to its answer. Streams are left out.",
		Buckets: telemetry.LatencyBuckets,
	}, []string{"route"})
	requestsInFlight = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "seckill_http_requests_in_flight", Help: "Requests and streams in progress.",
	}, []string{"route"})

	// ErrOverloaded refuses a request that is past a limit.
	ErrOverloaded = &reason.Error{
		Reason: reason.Overloaded, Message: "the gateway has too many of these in progress; try again shortly",
		RetryAfter: time.Second,
	}
)

// Limits holds the flags that bound the routes.
type Limits struct {
	MaxCalls   int           `default:"4096" help:"Calls in progress, for each route. More get OVERLOADED."`
	MaxStreams int           `default:"12288" help:"Streams of server-sent events. Over HTTP/1 they do not count toward --max-connections."`
	Timeout    time.Duration `name:"call-timeout" default:"10s" help:"The deadline of a call. An audit, an extension, a statement or an erasure has 10 minutes."`
}

// Check refuses a flag that is out of range.
func (l Limits) Check() error {
	return cmp.Or(
		check.Range("--max-calls", l.MaxCalls, 1, protocol.MaxQueue),
		check.Range("--max-streams", l.MaxStreams, 1, 1_000_000),
		check.Range("--call-timeout", l.Timeout, 100*time.Millisecond, time.Hour),
	)
}

// Name labels a route in metrics, traces and logs.
type Name string

// Route has its own count of requests, so that a flood of purchases leaves room for payments.
type Route struct {
	name     Name
	limit    int64
	timeout  time.Duration
	inFlight atomic.Int64
	gauge    prometheus.Gauge // inFlight, for Prometheus
	ok       prometheus.Counter
	duration prometheus.Observer
	logs     rate.Sometimes
}

// New returns a route for at most limit requests at once. A stream's has a timeout of 0.
func New(name Name, limit int, timeout time.Duration) *Route {
	// Prometheus sees no increase in a series whose first sample is already the whole burst.
	for _, alarming := range []reason.Reason{
		reason.Unavailable, reason.DeadlineExceeded, reason.Internal, reason.Overloaded,
	} {
		requests.WithLabelValues(string(name), string(alarming))
	}
	return &Route{
		name: name, limit: int64(limit), timeout: timeout, logs: rate.Sometimes{Interval: time.Second},
		gauge: requestsInFlight.WithLabelValues(string(name)), ok: requests.WithLabelValues(string(name), ""),
		duration: requestDuration.WithLabelValues(string(name)),
	}
}

// Run calls handle, which writes any good reply. It returns the failure that the client must be told of, or nil.
func (rt *Route) Run(w http.ResponseWriter, r *http.Request, handle func(context.Context) error) *reason.Error {
	ctx, endSpan := telemetry.StartRequestSpan(r, string(rt.name))
	if rt.timeout > 0 {
		began := time.Now()
		defer func() { rt.duration.Observe(time.Since(began).Seconds()) }()
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, began.Add(rt.timeout))
		defer cancel()
		_ = http.NewResponseController(w).SetWriteDeadline(began.Add(rt.timeout + WritePatience)) // fails only if the client has gone
	}
	err := rt.admit(ctx, handle)
	if err == nil {
		rt.ok.Inc()
		endSpan(nil)
		return nil
	}
	failure := upstream.Explain(err)
	if failure.Cause != nil {
		rt.logs.Do(func() {
			slog.Error("calls are failing", "route", rt.name, "reason", failure.Reason, "error", failure)
		})
	}
	requests.WithLabelValues(string(rt.name), string(failure.Reason)).Inc()
	endSpan(failure.Cause)
	return failure
}

func (rt *Route) admit(ctx context.Context, handle func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &reason.Error{
				Reason: reason.Internal, Message: "the gateway failed; its log has the cause",
				Cause: fmt.Errorf("panic: %v\n%s", cause, debug.Stack()),
			}
		}
	}()
	defer rt.inFlight.Add(-1)
	if rt.inFlight.Add(1) > rt.limit {
		return ErrOverloaded
	}
	rt.gauge.Inc()
	defer rt.gauge.Dec()
	return handle(ctx)
}
