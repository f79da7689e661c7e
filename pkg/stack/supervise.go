package stack

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/xtime"
)

const (
	restartDelay    = 100 * time.Millisecond
	maxRestartDelay = 5 * time.Second
	pollInterval    = 20 * time.Millisecond
)

// member is one of the stack's processes.
type member struct {
	name   string
	server *process.Server
	held   atomic.Bool // not to be restarted
}

// supervise restarts m each time that it ends, until ctx does.
func (s *Stack) supervise(ctx context.Context, m *member) {
	log := s.cfg.Logger.With("process", m.name)
	for delay := restartDelay; ; {
		select {
		case <-ctx.Done():
			return
		case <-m.server.Done():
		}
		if !xtime.Sleep(ctx, delay) || m.held.Load() {
			continue
		}
		log.Warn("ended; restarting", "pid", m.server.Pid())
		if err := m.server.Restart(ctx); err != nil {
			delay = min(2*delay, maxRestartDelay)
			if ctx.Err() == nil {
				log.Error("cannot restart; will try again", "error", err)
			}
			continue
		}
		delay = restartDelay
		log.Info("serving again", "pid", m.server.Pid())
		if err := s.publish(m); err != nil {
			log.Error("cannot update "+infoFile, "error", err)
		}
	}
}

// Signal sends sig to the process with this name, a key of Info.Pids. If the
// signal ends it, it is restarted.
func (s *Stack) Signal(name string, sig syscall.Signal) error {
	m, err := s.member(name)
	if err != nil {
		return err
	}
	return m.server.Signal(sig)
}

// Kill ends the named process as a crash would, and waits until it is gone. It
// stays down until Revive. For a crash with an automatic restart, use Signal.
func (s *Stack) Kill(name string) error {
	m, err := s.member(name)
	if err != nil {
		return err
	}
	m.held.Store(true)
	m.server.Kill()
	return nil
}

// Revive lets a process that Kill ended start again, and waits until it serves.
func (s *Stack) Revive(ctx context.Context, name string) error {
	m, err := s.member(name)
	if err != nil {
		return err
	}
	m.held.Store(false)
	for !s.serving(m) {
		if !xtime.Sleep(ctx, pollInterval) {
			return fmt.Errorf("wait for %s: %w", name, context.Cause(ctx))
		}
	}
	return nil
}

func (s *Stack) serving(m *member) bool {
	select {
	case <-m.server.Done():
		return false
	default:
		return s.Info().Pids[m.name] == m.server.Pid()
	}
}

func (s *Stack) member(name string) (*member, error) {
	for _, m := range slices.Concat(s.tiers...) {
		if m.name == name {
			return m, nil
		}
	}
	return nil, fmt.Errorf("the stack has no process named %q", name)
}
