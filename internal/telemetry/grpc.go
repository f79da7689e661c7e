package telemetry

import (
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"google.golang.org/grpc"
)

// withoutPolling leaves out the calls that would start several traces a second on an idle system.
var withoutPolling = otelgrpc.WithFilter(filters.None(filters.HealthCheck(),
	filters.MethodName("FindWork"), filters.MethodName("ReadClock")))

// ServerOptions trace a server's calls. With tracing off there are none, so it costs nothing.
func ServerOptions() []grpc.ServerOption {
	if !tracing() {
		return nil
	}
	return []grpc.ServerOption{grpc.StatsHandler(otelgrpc.NewServerHandler(withoutPolling))}
}

// DialOptions are ServerOptions for a client.
func DialOptions() []grpc.DialOption {
	if !tracing() {
		return nil
	}
	return []grpc.DialOption{grpc.WithStatsHandler(otelgrpc.NewClientHandler(withoutPolling))}
}
