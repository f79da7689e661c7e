package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/seckill/seckill/internal/local/process"
)

const probeTimeout = 5 * time.Second

// replica is a service's process before it starts.
type replica struct {
	name, path                   string
	port, metricsPort, probePort int
}

type replicas []replica

func (rs replicas) addrs() (grpcAddrs, metricsAddrs []string) {
	for _, r := range rs {
		grpcAddrs = append(grpcAddrs, process.Addr(r.port))
		metricsAddrs = append(metricsAddrs, process.Addr(r.metricsPort))
	}
	return grpcAddrs, metricsAddrs
}

func planServices(cfg Config) (vouchers, orders replicas, err error) {
	if vouchers, err = planService(cfg, "voucher-svc", cfg.VoucherReplicas, 50051, 9051); err != nil {
		return nil, nil, err
	}
	orders, err = planService(cfg, "order-svc", cfg.OrderReplicas, 50061, 9061)
	return vouchers, orders, err
}

func planService(cfg Config, service string, count, usualPort, usualMetricsPort int) (replicas, error) {
	path, err := findService(cfg.BinDir, service)
	if err != nil {
		return nil, err
	}
	planned := make(replicas, count)
	for i := range planned {
		r := replica{name: fmt.Sprintf("%s-%d", service, i+1), path: path}
		if r.port, err = pickPort(cfg, usualPort+i); err != nil {
			return nil, err
		}
		if r.metricsPort, err = pickPort(cfg, usualMetricsPort+i); err != nil {
			return nil, err
		}
		if r.probePort, err = process.FreePort(); err != nil {
			return nil, err
		}
		planned[i] = r
	}
	return planned, nil
}

func pickPort(cfg Config, usual int) (int, error) {
	if cfg.FreePorts {
		return process.FreePort()
	}
	if err := process.CheckPort(usual); err != nil {
		return 0, fmt.Errorf("port %d is taken; free it, or run `seckillctl up` with --free-ports (%w)", usual, err)
	}
	return usual, nil
}

func findService(binDir, service string) (string, error) {
	if binDir != "" {
		return filepath.Abs(filepath.Join(binDir, service))
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), service), service} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%[1]s is neither in %[2]s nor on PATH; "+
		"run `make build`, or `go install github.com/seckill/seckill/%[1]s@latest`",
		service, filepath.Dir(self))
}

// sharedEnv carries the settings as variables, because any user can read a process's arguments.
func (s *Stack) sharedEnv() []string {
	return []string{
		"SECKILL_ADMIN_KEYS=" + s.info.Keys.Admin,
		"SECKILL_BACKEND_KEYS=" + s.info.Keys.Backend,
		"SECKILL_VIEWER_KEYS=" + s.info.Keys.Viewer,
		"SECKILL_INTERNAL_KEYS=" + s.info.Keys.Internal,
		"SECKILL_PUBLIC_KEYS=" + s.info.Keys.Public,
		"SECKILL_TILL_KEYS=1:" + s.info.Keys.Till,
		"SECKILL_REDIS_URL=redis://" + s.info.RedisAddr,
		"SECKILL_LOGIN_TOKENS=true",
		"SECKILL_LOGIN_TOKEN_PREFIX=" + LoginTokenPrefix,
		"SECKILL_LOGIN_TOKEN_FIELD=" + LoginTokenField,
	}
}

func (s *Stack) voucherEnv() []string {
	return slices.Concat(s.sharedEnv(), []string{"SECKILL_MYSQL_DSN=" + s.info.VoucherDSN}, s.cfg.VoucherEnv)
}

func (s *Stack) orderEnv() []string {
	return slices.Concat(s.sharedEnv(), []string{
		"SECKILL_MYSQL_DSN=" + s.info.OrderDSN,
		"SECKILL_VOUCHER_ADDRS=" + strings.Join(s.info.VoucherAddrs, ","),
	}, s.cfg.OrderEnv)
}

// migrate also changes the format of an earlier release's data. Its output goes to the replica's log.
func (s *Stack) migrate(ctx context.Context, r replica, env []string) error {
	return process.Run(ctx, process.Config{
		Path: r.path, Args: []string{"migrate", "--change-format"}, Env: slices.Concat(os.Environ(), env),
		Log: filepath.Join(s.cfg.Dir, r.name+".log"),
	})
}

// startReplicas starts a service's replicas together, as one tier.
func (s *Stack) startReplicas(
	ctx context.Context, planned replicas, probe func(replica, context.Context) error, args, env []string,
) error {
	tier := make([]*member, len(planned))
	starting, ctx := errgroup.WithContext(ctx)
	for i, r := range planned {
		starting.Go(func() error {
			server, err := process.StartServer(ctx, process.Config{
				Path: r.path,
				Args: append([]string{"serve"}, args...),
				Env:  slices.Concat(os.Environ(), r.listenEnv(), env),
				Log:  filepath.Join(s.cfg.Dir, r.name+".log"),
			}, r.port, func(ctx context.Context) error { return probe(r, ctx) })
			if err == nil {
				tier[i] = &member{name: r.name, server: server}
			}
			return err
		})
	}
	err := starting.Wait()
	s.tiers = append(s.tiers, slices.DeleteFunc(tier, func(m *member) bool { return m == nil }))
	return err
}

func (r replica) listenEnv() []string {
	return []string{
		"SECKILL_LISTEN=" + process.Addr(r.port),
		"SECKILL_METRICS_LISTEN=" + process.Addr(r.metricsPort),
		"SECKILL_PROBE_LISTEN=" + process.Addr(r.probePort),
	}
}

// probeGRPC asks on the probe port, which is plaintext even if the service has TLS.
func (r replica) probeGRPC(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := grpc.NewClient("passthrough:///"+process.Addr(r.probePort),
		grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	health, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	if err != nil {
		return err
	}
	if health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		return errors.New(health.GetStatus().String())
	}
	return nil
}
