package server

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// healthServer reports readiness under "" and under each service's name. The
// name "liveness" is always SERVING: a restart would not bring a database back.
type healthServer struct {
	*health.Server
	readiness []string
}

func newHealth(services map[string]grpc.ServiceInfo) healthServer {
	h := healthServer{health.NewServer(), []string{""}}
	for name := range services {
		h.readiness = append(h.readiness, name)
	}
	h.SetServingStatus("liveness", grpc_health_v1.HealthCheckResponse_SERVING)
	h.setReady(grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	return h
}

func (h healthServer) setReady(status grpc_health_v1.HealthCheckResponse_ServingStatus) {
	for _, name := range h.readiness {
		h.SetServingStatus(name, status)
	}
}

// Watch answers for unknown names itself, because gRPC's server would remember each one for ever.
func (h healthServer) Watch(
	request *grpc_health_v1.HealthCheckRequest, stream grpc_health_v1.Health_WatchServer,
) error {
	if _, err := h.Check(stream.Context(), request); err == nil {
		return h.Server.Watch(request, stream)
	}
	if err := stream.Send(&grpc_health_v1.HealthCheckResponse{
		Status: grpc_health_v1.HealthCheckResponse_SERVICE_UNKNOWN,
	}); err != nil {
		return err
	}
	<-stream.Context().Done()
	return stream.Context().Err()
}
