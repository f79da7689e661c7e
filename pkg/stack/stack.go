// Package stack runs a whole deployment on loopback: MySQL, Redis and replicas
// of the real service binaries. It restarts a process that ends.
package stack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/local/redisserver"
)

// Stack is a running deployment. Its methods are safe for concurrent use.
type Stack struct {
	cfg     Config
	dirLock *os.File
	// tiers are in starting order. A process depends only on earlier tiers.
	tiers [][]*member

	stopSupervisors context.CancelFunc
	supervisors     sync.WaitGroup
	stopOnce        sync.Once

	mu   sync.Mutex
	info Info
}

// Start runs a stack, waits until all of it serves and writes stack.json.
// ctx bounds only the start. After an error no process is left.
func Start(ctx context.Context, cfg Config) (*Stack, error) {
	cfg = cfg.withDefaults()
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	dirLock, err := lockDir(cfg.Dir)
	if err != nil {
		return nil, err
	}
	supervising, stopSupervisors := context.WithCancel(context.Background())
	s := &Stack{cfg: cfg, dirLock: dirLock, stopSupervisors: stopSupervisors, info: Info{
		OrderDSN: cfg.OrderDSN, VoucherDSN: cfg.VoucherDSN, RedisAddr: cfg.RedisAddr, Pids: map[string]int{},
	}}
	if err := s.start(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	for _, m := range slices.Concat(s.tiers...) {
		s.supervisors.Go(func() { s.supervise(supervising, m) })
	}
	return s, nil
}

// lockDir claims dir until the file is closed or this process ends.
func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return lock, nil
	}
	_ = lock.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("a stack is already running in %s; stop it, or give another --dir", dir)
	}
	return nil, fmt.Errorf("lock %s: %w", dir, err)
}

func (s *Stack) start(ctx context.Context) (err error) {
	s.removeInfo() // A run that was killed has left its own.
	if s.info.Keys, err = loadKeys(s.cfg.Dir); err != nil {
		return err
	}
	// A missing binary or a taken port shows here, before MySQL's slow start.
	vouchers, orders, err := planServices(s.cfg)
	if err != nil {
		return err
	}
	s.info.VoucherAddrs, s.info.VoucherMetricsAddrs = vouchers.addrs()
	s.info.OrderAddrs, s.info.OrderMetricsAddrs = orders.addrs()

	// Both are tried, so that someone who lacks both hears it once.
	if err := errors.Join(s.startRedis(ctx), s.startMySQL(ctx)); err != nil {
		return err
	}
	if s.cfg.OrderDSN == "" { // its own databases, where no other replica can be running
		if err := errors.Join(s.migrate(ctx, vouchers[0], s.voucherEnv()), s.migrate(ctx, orders[0], s.orderEnv())); err != nil {
			return err
		}
	}
	if err := s.startReplicas(ctx, vouchers, replica.probeGRPC, s.cfg.VoucherArgs, s.voucherEnv()); err != nil {
		return err
	}
	if err := s.startReplicas(ctx, orders, replica.probeGRPC, s.cfg.OrderArgs, s.orderEnv()); err != nil {
		return err
	}
	if err := s.startGateway(ctx); err != nil {
		return err
	}
	return s.publish(slices.Concat(s.tiers...)...)
}

func (s *Stack) startRedis(ctx context.Context) error {
	if s.cfg.RedisAddr != "" {
		return nil
	}
	redis, err := redisserver.Start(ctx, redisserver.Config{Dir: filepath.Join(s.cfg.Dir, "redis")})
	if err != nil {
		return err
	}
	s.tiers = append(s.tiers, []*member{{name: "redis", server: redis.Server}})
	s.info.RedisAddr = redis.Addr()
	return nil
}

func (s *Stack) startMySQL(ctx context.Context) error {
	if s.cfg.OrderDSN != "" {
		return nil
	}
	const orderDatabase, voucherDatabase = "seckill_orders", "seckill_vouchers"
	mysql, err := mysqlserver.Start(ctx, mysqlserver.Config{Dir: filepath.Join(s.cfg.Dir, "mysql")})
	if err != nil {
		return err
	}
	s.tiers = append(s.tiers, []*member{{name: "mysql", server: mysql.Server}})
	s.info.OrderDSN, s.info.VoucherDSN = mysql.DSN(orderDatabase), mysql.DSN(voucherDatabase)
	return errors.Join(mysql.CreateDatabase(ctx, orderDatabase), mysql.CreateDatabase(ctx, voucherDatabase))
}

// Info returns the stack's addresses, keys and current process ids.
func (s *Stack) Info() Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	info := s.info
	info.Pids = maps.Clone(info.Pids)
	return info
}

// publish records that the members serve, in Info and in stack.json.
func (s *Stack) publish(members ...*member) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range members {
		s.info.Pids[m.name] = m.server.Pid()
	}
	return writeJSON(filepath.Join(s.cfg.Dir, infoFile), s.info)
}

func (s *Stack) removeInfo() {
	if err := os.Remove(filepath.Join(s.cfg.Dir, infoFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.cfg.Logger.Warn("cannot remove "+infoFile, "error", err)
	}
}

// Stop removes stack.json and shuts every process down, callers before the
// servers that they call. The data stays. It may be called more than once.
func (s *Stack) Stop() {
	s.stopOnce.Do(func() {
		s.stopSupervisors()
		s.supervisors.Wait()
		s.removeInfo()
		for _, tier := range slices.Backward(s.tiers) {
			var stopping sync.WaitGroup
			for _, m := range tier {
				stopping.Go(m.server.Stop)
			}
			stopping.Wait()
		}
		_ = s.dirLock.Close()
	})
}
