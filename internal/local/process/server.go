package process

import (
	"context"
	"fmt"
	"sync/atomic"
	"syscall"
	"time"
)

// startTimeout leaves room for MySQL's crash recovery on a busy machine.
const startTimeout = 3 * time.Minute

// Server is a child that listens on a loopback port and can be started again
// on it. Calls of Restart must not overlap; all else is safe for concurrent use.
type Server struct {
	cfg     Config
	port    int
	ready   func(context.Context) error
	current atomic.Pointer[Process]
}

// StartServer starts a child that is to listen on port, and waits until ready
// succeeds. ctx bounds the start, not the server's life.
func StartServer(ctx context.Context, cfg Config, port int, ready func(context.Context) error) (*Server, error) {
	s := &Server{cfg: cfg, port: port, ready: ready}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) error {
	// Otherwise whoever holds the port could pass the readiness check.
	if err := CheckPort(s.port); err != nil {
		return err
	}
	p, err := Start(s.cfg)
	if err != nil {
		return err
	}
	s.current.Store(p)
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("gave up after %v", startTimeout))
	defer cancel()
	return p.Await(ctx, s.ready)
}

// Restart stops the server if it still runs, starts it on the same port and
// waits until it is ready.
func (s *Server) Restart(ctx context.Context) error {
	s.Stop()
	return s.start(ctx)
}

// Addr returns the address that the server listens on.
func (s *Server) Addr() string { return Addr(s.port) }

// Port returns the port of Addr.
func (s *Server) Port() int { return s.port }

// Pid returns the id of the latest process.
func (s *Server) Pid() int { return s.current.Load().Pid() }

// Done is closed once the latest process has ended.
func (s *Server) Done() <-chan struct{} { return s.current.Load().Done() }

// Signal sends sig to the server: SIGSTOP stalls it and SIGCONT lets it go on.
func (s *Server) Signal(sig syscall.Signal) error { return s.current.Load().Signal(sig) }

// Kill ends the server as a crash would, and waits until it is gone.
func (s *Server) Kill() { s.current.Load().Kill() }

// Stop shuts the server down, and waits until it is gone.
func (s *Server) Stop() { s.current.Load().Stop() }
