// Package server runs one gRPC service from start-up to drain, with health,
// reflection, metrics, authentication and load shedding.
package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/internal/version"
	"github.com/seckill/seckill/pkg/auth"
)

const (
	maxRequestBytes = 1 << 20
	maxHeaderBytes  = 32 << 10
)

// Service is what a server runs.
type Service struct {
	// Register adds the service's handlers.
	Register func(grpc.ServiceRegistrar)
	// Rules must cover every method.
	Rules         auth.Rules
	Authenticator *auth.Authenticator
	// Prepare blocks until the service can work. Until then the server is alive but not ready.
	Prepare func(context.Context) error
	// Background runs from readiness until the last call has been answered.
	Background func(context.Context)
}

// Run serves until ctx ends, then lets the calls in progress finish.
func Run(ctx context.Context, config Config, service Service) error {
	if err := config.check(); err != nil {
		return err
	}
	tlsConfig, err := config.tls()
	if err != nil {
		return err
	}
	gate := newGate(config, service.Authenticator)
	server := grpc.NewServer(options(config, tlsConfig, gate)...)
	service.Register(server)
	services := server.GetServiceInfo()
	if err := gate.guard(services, service.Rules); err != nil {
		return err
	}
	status := newHealth(services)
	grpc_health_v1.RegisterHealthServer(server, status)
	reflection.Register(server)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	closeSidePorts, err := serveSidePorts(config, tlsConfig, status)
	if err != nil {
		return err
	}
	defer closeSidePorts()
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		stop()
	}()
	slog.Info("listening", "addr", listener.Addr().String(), "version", version.String())

	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer stopBackground()
	if service.Prepare(ctx) == nil {
		jobs.Go(func() { service.Background(background) })
		gate.open()
		status.setReady(grpc_health_v1.HealthCheckResponse_SERVING)
		slog.Info("ready")
	}

	<-ctx.Done()
	slog.Info("draining")
	status.setReady(grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	time.Sleep(config.DrainDelay)
	gate.endStreams()
	defer time.AfterFunc(config.DrainTimeout, server.Stop).Stop()
	server.GracefulStop()
	return <-served
}

func options(config Config, tlsConfig *tls.Config, gate *gate) []grpc.ServerOption {
	options := []grpc.ServerOption{
		grpc.UnaryInterceptor(gate.unary),
		grpc.StreamInterceptor(gate.stream),
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		// The gate cannot count a call whose request has yet to arrive. The margin lets it refuse first.
		grpc.MaxConcurrentStreams(4 * uint32(config.MaxCalls)),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: config.MaxConnectionAge, Time: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	}
	if tlsConfig != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(tlsConfig)))
	}
	return append(options, telemetry.ServerOptions()...)
}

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
