package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// serveSidePorts opens the metrics and probe ports, if they are asked for.
func serveSidePorts(config Config, tlsConfig *tls.Config, health grpc_health_v1.HealthServer) (closeAll func(), err error) {
	metrics := &http.Server{Handler: metricsHandler(config.Pprof), ReadHeaderTimeout: 5 * time.Second}
	probes := grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(probes, health)
	closeAll = func() {
		probes.Stop()
		metrics.Close()
	}
	if config.MetricsListen != "" {
		listener, err := net.Listen("tcp", config.MetricsListen)
		if err != nil {
			return nil, fmt.Errorf("--metrics-listen: %w", err)
		}
		if tlsConfig != nil {
			listener = tls.NewListener(listener, tlsConfig)
		}
		go func() { slog.Debug("the metrics port closed", "cause", metrics.Serve(listener)) }()
	}
	if config.ProbeListen != "" {
		listener, err := net.Listen("tcp", config.ProbeListen)
		if err != nil {
			closeAll()
			return nil, fmt.Errorf("--probe-listen: %w", err)
		}
		go func() { slog.Debug("the probe port closed", "cause", probes.Serve(listener)) }()
	}
	return closeAll, nil
}

func metricsHandler(withProfiles bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.Handler())
	if withProfiles {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return mux
}
