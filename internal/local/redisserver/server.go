// Package redisserver runs private Redis servers on loopback: alone, watched by
// Sentinels, or as a Cluster.
package redisserver

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/local/process"
)

const installAdvice = `Install Redis 7 or later with one of:
    sudo apt-get install redis-server
    brew install redis
    micromamba create -p %q -c conda-forge mysql-server redis-server`

// Config describes a server.
type Config struct {
	Dir  string   // holds redis.log; made if missing
	Port int      // 0 picks a free one
	Args []string // more server options, such as "--appendonly", "yes"
}

// Server is a running Redis. Unless Config.Args says otherwise it saves
// nothing, so it comes back from a restart empty.
type Server struct {
	*process.Server
}

// Start runs a server and waits until it accepts connections. ctx bounds only the start.
func Start(ctx context.Context, cfg Config) (*Server, error) {
	return start(ctx, cfg, "--save", "")
}

// start puts first at the head of the arguments, where a configuration file belongs.
func start(ctx context.Context, cfg Config, first ...string) (*Server, error) {
	path, err := process.FindServer("redis-server")
	if err != nil {
		return nil, fmt.Errorf("%w. "+installAdvice, err, process.ServersDir())
	}
	if err := os.MkdirAll(cfg.Dir, 0o700); err != nil {
		return nil, err
	}
	if cfg.Port == 0 {
		if cfg.Port, err = process.FreePort(); err != nil {
			return nil, err
		}
	}
	// The C locale is always there; Redis refuses to start in one that is not.
	server, err := process.StartServer(ctx, process.Config{
		Path: path,
		Args: slices.Concat(first, []string{"--bind", "127.0.0.1", "--port", strconv.Itoa(cfg.Port)}, cfg.Args),
		Env:  append(os.Environ(), "LC_ALL=C"),
		Dir:  cfg.Dir,
		Log:  filepath.Join(cfg.Dir, "redis.log"),
	}, cfg.Port, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", process.Addr(cfg.Port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		return nil, err
	}
	return &Server{server}, nil
}

// URL returns the server's address in the form that --redis-url takes.
func (s *Server) URL() string { return "redis://" + s.Addr() }

// do sends one command on a connection of its own.
func (s *Server) do(ctx context.Context, command ...any) *redis.Cmd {
	client := redis.NewClient(&redis.Options{Addr: s.Addr(), Protocol: 2, MaxRetries: -1, DialerRetries: 1})
	defer client.Close()
	return client.Do(ctx, command...)
}
