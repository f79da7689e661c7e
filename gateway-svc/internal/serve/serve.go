// Package serve runs the gateway's HTTP server from start-up to drain, with health, metrics and CORS.
package serve

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/internal/tlsfiles"
	"github.com/seckill/seckill/internal/version"
)

const (
	maxHeaderBytes = 32 << 10
	headerTimeout  = 5 * time.Second
	requestTimeout = 10 * time.Second
	writeTimeout   = time.Minute // a route sets its own, and a profile adds its length
	// idleTimeout outlasts that of the usual load balancers, so that they close first and lose no request.
	idleTimeout   = 11 * time.Minute
	sidePortLimit = 64
)

// Run serves until ctx ends. Then it ends the streams, and lets the other calls finish.
func Run(ctx context.Context, config Config, endStreams func(), routes http.HandlerFunc) error {
	if err := config.check(); err != nil {
		return err
	}
	tlsConfig, err := tlsfiles.Load("", config.TLSCert, config.TLSKey)
	if err != nil {
		return fmt.Errorf("--tls-cert or --tls-key: %w", err)
	}
	var status health
	public := newServer(status.before(allowOrigins(config.CORSOrigins, routes)), tlsConfig, config.MaxConnections)
	failed := make(chan error, 3)
	for _, port := range []struct {
		flag, addr string
		server     *http.Server
	}{
		{"--listen", config.Listen, public},
		{
			"--metrics-listen", config.MetricsListen,
			newServer(telemetry.MetricsHandler(config.Pprof), tlsConfig, sidePortLimit),
		},
		{"--probe-listen", config.ProbeListen, newServer(status.before(http.NotFoundHandler()), nil, sidePortLimit)},
	} {
		if port.addr == "" && port.server != public {
			continue
		}
		listener, err := net.Listen("tcp", port.addr)
		if err != nil {
			return fmt.Errorf("%s: %w", port.flag, err)
		}
		defer port.server.Close()
		go func() { failed <- accept(port.server, listener) }()
		if port.server == public {
			slog.Info("listening", "addr", listener.Addr().String(), "version", version.String())
		}
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	slog.Info("draining")
	status.draining.Store(true)
	time.Sleep(config.DrainDelay)
	public.RegisterOnShutdown(endStreams)
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), config.DrainTimeout)
	defer cancel()
	if public.Shutdown(patience) != nil {
		slog.Warn("--drain-timeout has passed: closing the connections that are left")
	}
	return nil
}

func newServer(handler http.Handler, tlsConfig *tls.Config, maxConnections int) *http.Server {
	return &http.Server{
		Handler:           handler,
		TLSConfig:         tlsConfig.Clone(),
		ConnState:         newConnections(maxConnections).track,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		HTTP2:             &http.HTTP2Config{WriteByteTimeout: writeTimeout},
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug), // any scanner could fill the log
	}
}

func accept(server *http.Server, listener net.Listener) error {
	if server.TLSConfig != nil {
		return server.ServeTLS(listener, "", "")
	}
	return server.Serve(listener)
}

// health ignores the services: taking every gateway out would not bring one of them back.
type health struct{ draining atomic.Bool }

func (h *health) before(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		draining := h.draining.Load()
		if draining {
			w.Header().Set("Connection", "close") // so that the client's next call goes to another replica
		}
		switch path := r.URL.Path; {
		case path == "/readyz" && draining:
			http.Error(w, "draining", http.StatusServiceUnavailable)
		case path == "/readyz", path == "/healthz":
			fmt.Fprintln(w, "ok")
		default:
			next.ServeHTTP(w, r)
		}
	}
}
