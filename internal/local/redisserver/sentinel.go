package redisserver

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
)

// MasterName is the name under which the Sentinels know their master.
const MasterName = "seckill"

const (
	sentinelCount  = 3
	sentinelConfig = `sentinel monitor %[1]s 127.0.0.1 %[2]d 2
sentinel down-after-milliseconds %[1]s 1000
sentinel failover-timeout %[1]s 2000
`
)

// Sentinel is a master and its replica, watched by three Sentinels that promote
// the replica about two seconds after the master falls silent.
type Sentinel struct {
	Master    *Server // the first master
	Replica   *Server // the first replica
	Sentinels Group

	all Group
}

// StartSentinel runs the five servers in dir, which must not have held any
// before, and waits until they are able to fail over.
func StartSentinel(ctx context.Context, dir string) (*Sentinel, error) {
	s := &Sentinel{}
	if err := s.form(ctx, dir); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Sentinel) form(ctx context.Context, dir string) (err error) {
	s.Master, err = Start(ctx, Config{
		Dir: filepath.Join(dir, "master"), Args: []string{"--repl-diskless-sync-delay", "0"},
	})
	if err != nil {
		return err
	}
	s.all = append(s.all, s.Master)
	s.Replica, err = Start(ctx, Config{Dir: filepath.Join(dir, "replica"), Args: []string{
		"--repl-diskless-sync-delay", "0", "--replicaof", "127.0.0.1", strconv.Itoa(s.Master.Port()),
	}})
	if err != nil {
		return err
	}
	s.all = append(s.all, s.Replica)
	// A Sentinel asks the master for its replicas at once, then only every 10 s.
	if err := (Group{s.Replica}).await(ctx, "master_link_status:up", "INFO", "replication"); err != nil {
		return err
	}

	for i := range sentinelCount {
		sentinel, err := startWatcher(ctx, filepath.Join(dir, fmt.Sprint("sentinel-", i+1)), s.Master)
		if err != nil {
			return err
		}
		s.all, s.Sentinels = append(s.all, sentinel), append(s.Sentinels, sentinel)
	}
	if err := s.Sentinels.await(ctx, "master-link-status ok", "SENTINEL", "REPLICAS", MasterName); err != nil {
		return err
	}
	return s.Sentinels.await(ctx, fmt.Sprint("sentinels=", sentinelCount), "INFO", "sentinel")
}

func startWatcher(ctx context.Context, dir string, master *Server) (*Server, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	config := fmt.Appendf(nil, sentinelConfig, MasterName, master.Port())
	if err := os.WriteFile(filepath.Join(dir, "sentinel.conf"), config, 0o600); err != nil {
		return nil, err
	}
	return start(ctx, Config{Dir: dir}, "sentinel.conf", "--sentinel")
}

// MasterAddr asks the first Sentinel which server is the master now.
func (s *Sentinel) MasterAddr(ctx context.Context) (string, error) {
	addr, err := s.Sentinels[0].do(ctx, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", MasterName).StringSlice()
	if err != nil {
		return "", err
	}
	return net.JoinHostPort(addr[0], addr[1]), nil
}

// Addrs returns the Sentinels' addresses.
func (s *Sentinel) Addrs() []string { return s.Sentinels.Addrs() }

// Stop ends all five servers.
func (s *Sentinel) Stop() { s.all.Stop() }
