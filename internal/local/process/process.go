// Package process runs the child processes of a local deployment: it finds
// their programs, gives them ports, logs their output and ends them.
package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	// stopGrace is longer than a service's drain and a MySQL shutdown.
	stopGrace    = 30 * time.Second
	pollInterval = 20 * time.Millisecond
)

// Config describes a child process.
type Config struct {
	Path string   // the program
	Args []string // its arguments
	Env  []string // its whole environment; nil inherits ours
	Dir  string   // its working directory; empty inherits ours
	Log  string   // the file that its output is appended to
}

// Process is a started child. Its methods are safe for concurrent use.
type Process struct {
	cmd      *exec.Cmd
	log      string
	logStart int64 // where this run's output begins
	done     chan struct{}
}

// Start runs a child in a process group of its own, so that Ctrl-C in a
// terminal reaches only the parent, which then stops its children in order.
// On Linux the child is killed if the parent dies first.
func Start(cfg Config) (*Process, error) {
	log, err := os.OpenFile(cfg.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	logged, err := log.Stat()
	if err != nil {
		return nil, err
	}

	cmd := exec.Command(cfg.Path, cfg.Args...)
	cmd.Env, cmd.Dir = cfg.Env, cfg.Dir
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = childAttributes()
	p := &Process{cmd: cmd, log: cfg.Log, logStart: logged.Size(), done: make(chan struct{})}

	started := make(chan error)
	go func() {
		// Linux takes the end of the starting thread for the parent's death.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Err reports the outcome.
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Run runs a child to its end, and fails unless it exits with status 0.
func Run(ctx context.Context, cfg Config) error {
	p, err := Start(cfg)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		p.Kill()
		return context.Cause(ctx)
	case <-p.done:
		return p.Err()
	}
}

// Pid returns the child's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the child has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err waits for the child to end. It returns nil for exit status 0, and
// otherwise an error that quotes the end of the log.
func (p *Process) Err() error {
	<-p.done
	if p.cmd.ProcessState.Success() {
		return nil
	}
	return p.failure("ended with " + p.cmd.ProcessState.String())
}

// Signal sends sig to the child and its own children, unless it has ended.
func (p *Process) Signal(sig syscall.Signal) error {
	select {
	case <-p.done:
		return os.ErrProcessDone
	default:
		return syscall.Kill(-p.Pid(), sig)
	}
}

// Kill ends the child as a crash would, and waits until it is gone.
func (p *Process) Kill() {
	_ = p.Signal(syscall.SIGKILL) // It fails only if the child is gone already.
	<-p.done
}

// Stop asks the child to end, and kills it if that takes more than 30 s.
func (p *Process) Stop() {
	_ = p.Signal(syscall.SIGTERM)
	_ = p.Signal(syscall.SIGCONT) // A suspended child cannot act on SIGTERM.
	select {
	case <-p.done:
	case <-time.After(stopGrace):
		p.Kill()
	}
}

// Await polls ready until it succeeds. If the child or ctx ends first, the
// child is killed and the error quotes the end of its log.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	for {
		notReady := ready(ctx)
		if notReady == nil {
			return nil
		}
		select {
		case <-p.done:
			return p.failure("ended at start with " + p.cmd.ProcessState.String())
		case <-ctx.Done():
			p.Kill()
			return fmt.Errorf("%w: %w", context.Cause(ctx), p.failure(fmt.Sprintf("was not ready (%v)", notReady)))
		case <-time.After(pollInterval):
		}
	}
}

func (p *Process) failure(what string) error {
	return fmt.Errorf("%s %s; %s ends with:\n%s", filepath.Base(p.cmd.Path), what, p.log, tail(p.log, p.logStart))
}
