package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/seckill/seckill/internal/telemetry"
)

// sidePortLimit bounds the connections to each side port, and the probe port's streams.
const sidePortLimit = 64

// serveSidePorts opens the metrics and probe ports, if they are asked for.
func serveSidePorts(
	config Config, tlsConfig *tls.Config, health grpc_health_v1.HealthServer,
) (closeAll func(), err error) {
	metrics := &http.Server{
		Handler:        telemetry.MetricsHandler(config.Pprof),
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    handshakeTimeout,
		WriteTimeout:   time.Minute, // a profile adds its own length
		IdleTimeout:    5 * time.Minute,
	}
	if config.MetricsListen != "" {
		var listener net.Listener
		if listener, err = listen(config.MetricsListen, sidePortLimit); err != nil {
			return nil, fmt.Errorf("--metrics-listen: %w", err)
		}
		if tlsConfig != nil {
			listener = tls.NewListener(listener, tlsConfig)
		}
		go func() { slog.Debug("the metrics port closed", "cause", metrics.Serve(listener)) }()
	}
	if config.ProbeListen == "" {
		return func() { metrics.Close() }, nil
	}
	listener, err := listen(config.ProbeListen, sidePortLimit)
	if err != nil {
		metrics.Close()
		return nil, fmt.Errorf("--probe-listen: %w", err)
	}
	config.MaxCalls = sidePortLimit
	probes := grpc.NewServer(options(config, nil, newGate(config, nil))...)
	grpc_health_v1.RegisterHealthServer(probes, health)
	go func() { slog.Debug("the probe port closed", "cause", probes.Serve(listener)) }()
	return func() {
		listener.closeAll()
		probes.Stop()
		metrics.Close()
	}, nil
}
