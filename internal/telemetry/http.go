package telemetry

import (
	"context"
	"net/http"
	"net/http/pprof"
	"sync"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// MetricsHandler serves /metrics, and /debug/pprof/ if it is asked to.
func MetricsHandler(withProfiles bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.Handler())
	if withProfiles {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return mux
}

var tracesRequests = sync.OnceValue(tracing)

// StartRequestSpan continues the client's trace. The span has no URL, which may hold a token or a user's id.
func StartRequestSpan(r *http.Request, name string) (ctx context.Context, end func(failure error)) {
	if !tracesRequests() {
		return r.Context(), func(error) {}
	}
	ctx = otel.GetTextMapPropagator().Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	ctx, span := otel.Tracer("seckill").Start(ctx, r.Method+" "+name, trace.WithSpanKind(trace.SpanKindServer))
	return ctx, func(failure error) {
		if failure != nil {
			span.SetStatus(codes.Error, failure.Error())
		}
		span.End()
	}
}
