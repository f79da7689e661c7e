// Package server runs one gRPC service from start-up to drain, with health,
// reflection, metrics, authentication and load shedding.
//
// When a replica is full, a new connection closes the one that has gone longest without a call. Streams and health
// checks do not count as calls, so watchers are the first to be cut off. Connections that have carried an admin,
// backend or internal key are the last.
//
// A full replica makes room in this way 256 times a second, and refuses any further newcomers. Hosts that have called
// with one of those keys get another 256 of their own.
//
//   - A connection has 5 s to finish its handshake.
//   - A connection is closed if it has had no call for a second and most of its streams were dropped for not reading.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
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
	readBufferBytes = 4 << 10 // for each connection; gRPC's default is eight times that
)

var handshakeTimeout = 5 * time.Second // a variable for the tests

// Service is what a server runs.
type Service struct {
	// Register adds the service's handlers. A stream's Send waits until its message is written. To share
	// one message among many streams, marshal it once and give it to SendMsg as a mem.SliceBuffer.
	Register func(grpc.ServiceRegistrar)
	// Rules must cover every method.
	Rules         auth.Rules
	Authenticator *auth.Authenticator
	// Owners must cover what the methods with auth.OwnShop can name.
	Owners Owners
	// Prepare blocks until the service can work. Until then the server is alive but not ready.
	// If it fails, Run stops and returns its error.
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
	gate.owners = service.Owners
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
	listener, err := listen(config.Listen, cmp.Or(config.MaxConnections, defaultMaxConnections))
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	served := make(chan error, 1)
	go func() {
		defer stop()
		if err := server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) { // a stop can come before Serve
			served <- err
		}
		close(served)
	}()
	slog.Info("listening", "addr", listener.Addr().String(), "version", version.String())

	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer stopBackground()
	jobs.Go(func() { listener.sweep(background) })
	var unprepared error
	switch err := service.Prepare(ctx); {
	case err == nil:
		jobs.Go(func() { service.Background(background) })
		gate.open()
		status.setReady(grpc_health_v1.HealthCheckResponse_SERVING)
		slog.Info("ready")
	case ctx.Err() == nil:
		unprepared = err
		stop()
	}

	<-ctx.Done()
	slog.Info("draining")
	status.setReady(grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	time.Sleep(config.DrainDelay)
	gate.endStreams()
	defer time.AfterFunc(config.DrainTimeout, func() {
		listener.closeAll()
		server.Stop()
	}).Stop()
	server.GracefulStop()
	return cmp.Or(unprepared, <-served)
}

func options(config Config, tlsConfig *tls.Config, gate *gate) []grpc.ServerOption {
	options := []grpc.ServerOption{
		grpc.UnaryInterceptor(gate.unary),
		grpc.StreamInterceptor(gate.stream),
		grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(proto.Name)}),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.ReadBufferSize(readBufferBytes),
		// A window that tunes itself pings after each message, which doubles a lone call's packets. Requests are small.
		grpc.StaticConnWindowSize(maxRequestBytes),
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		// The gate cannot count a call whose request has yet to arrive. The margin lets it refuse first.
		grpc.MaxConcurrentStreams(4 * uint32(config.MaxCalls)),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: config.MaxConnectionAge, Time: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{
			MinTime: 5 * time.Second, PermitWithoutStream: true,
		}),
	}
	if tlsConfig != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(tlsConfig)))
	}
	return append(options, telemetry.ServerOptions()...)
}
