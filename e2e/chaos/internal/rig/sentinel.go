package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/testenv"
)

// Sentinel is Redis with failover. Its methods must not overlap.
type Sentinel struct {
	group *redisserver.Sentinel
}

func startSentinel(t testing.TB) *Sentinel {
	group, err := redisserver.StartSentinel(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(group.Stop)
	return &Sentinel{group}
}

func (s *Sentinel) addrs() []string {
	return append(s.group.Addrs(), s.group.Master.Addr(), s.group.Replica.Addr())
}

// through returns the URL for a link to addrs, and keeps the Sentinels from naming a way around it.
func (s *Sentinel) through(t testing.TB, link *Link) string {
	var ports []string
	for _, proxy := range link.proxies {
		ports = append(ports, portOf(proxy.Upstream), portOf(proxy.Listen))
	}
	sentinels := link.proxies[:len(s.group.Sentinels)]
	for _, proxy := range sentinels {
		install[*translation](t, proxy, "translation", replies).ports.Store(strings.NewReplacer(ports...))
	}
	url := "redis+sentinel://" + sentinels[0].Listen + "?master_name=" + redisserver.MasterName
	for _, other := range sentinels[1:] {
		url += "&addr=" + other.Listen
	}
	return url
}

// Flush empties the master.
func (s *Sentinel) Flush(ctx context.Context) error {
	return until(ctx, func() error {
		master, _, err := s.roles(ctx)
		if err != nil {
			return err
		}
		return do(ctx, master, "FLUSHALL").Err()
	})
}

// Crash kills the master and its replica, and starts them again after meanwhile.
func (s *Sentinel) Crash(ctx context.Context, meanwhile func()) error {
	s.group.Master.Kill()
	s.group.Replica.Kill()
	meanwhile()
	return errors.Join(s.group.Master.Restart(ctx), s.group.Replica.Restart(ctx), s.rejoin(ctx))
}

// FailOver kills the master, waits until the Sentinels have promoted the replica, and brings the old master back.
func (s *Sentinel) FailOver(ctx context.Context) error {
	var old *redisserver.Server
	if err := until(ctx, func() (err error) { old, _, err = s.roles(ctx); return err }); err != nil {
		return err
	}
	old.Kill()
	err := until(ctx, func() error {
		master, _, err := s.roles(ctx)
		if master == old {
			return errors.New("the Sentinels have promoted nobody")
		}
		return err
	})
	return errors.Join(err, old.Restart(ctx), s.rejoin(ctx))
}

// rejoin gives restarted servers the roles that the Sentinels expect, as their rewritten configuration files would.
func (s *Sentinel) rejoin(ctx context.Context) error {
	return until(ctx, func() error {
		master, replica, err := s.roles(ctx)
		if err != nil {
			return err
		}
		err = errors.Join(do(ctx, master, "REPLICAOF", "NO", "ONE").Err(),
			do(ctx, replica, "REPLICAOF", "127.0.0.1", master.Port()).Err())
		if err != nil {
			return err
		}
		if still, _, _ := s.roles(ctx); still != master ||
			!strings.Contains(do(ctx, replica, "INFO", "replication").String(), "master_link_status:up") {
			return errors.New("the replica has not joined its master")
		}
		return nil
	})
}

// roles fails while the Sentinels disagree or are in the middle of a failover.
func (s *Sentinel) roles(ctx context.Context) (master, replica *redisserver.Server, err error) {
	for _, sentinel := range s.group.Sentinels {
		view := do(ctx, sentinel, "SENTINEL", "MASTER", redisserver.MasterName).String()
		named, other := s.group.Master, s.group.Replica
		if strings.Contains(view, fmt.Sprint(" port ", other.Port())) {
			named, other = other, named
		}
		if !strings.Contains(view, " flags master ") || master != nil && master != named {
			return nil, nil, fmt.Errorf("the Sentinels have no settled master: %s", view)
		}
		master, replica = named, other
	}
	return master, replica, nil
}

func do(ctx context.Context, server *redisserver.Server, command ...any) *redis.Cmd {
	client := redis.NewClient(&redis.Options{Addr: server.Addr(), Protocol: 2})
	defer client.Close()
	return client.Do(ctx, command...)
}

func until(ctx context.Context, attempt func() error) error {
	for deadline := time.Now().Add(testenv.Patience); ; time.Sleep(4 * Poll) {
		if err := attempt(); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

func portOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}
