package rig

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/overhttp"
	"github.com/seckill/seckill/internal/scrape"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
)

// Poll is the pause between looks at a condition.
const Poll = 25 * time.Millisecond

// Replica is one service's process. Restart returns once it is alive, which is before it is ready.
type Replica struct {
	*process.Server
	Name string

	log, metricsAddr string
}

func startReplica(t testing.TB, program, name string, args ...string) *Replica {
	isAlive := func(ctx context.Context, addr string) error { return Probe(ctx, addr, "liveness") }
	return startProcess(t, program, name, isAlive,
		append(args, "--admin-keys", AdminKey, "--internal-keys", internalKey))
}

// StartGateway puts a gateway between callers and the links that they would use.
func (r *Rig) StartGateway(t testing.TB) *Replica {
	addrs := func(links []*Link) string { return strings.Join(xslices.Map(links, (*Link).Addr), ",") }
	isAlive := func(ctx context.Context, addr string) error {
		conn := overhttp.New(addr, "")
		defer conn.Close()
		_, err := conn.Do(ctx, http.MethodGet, "/healthz", nil)
		return err
	}
	return startProcess(t, "gateway-svc", "gateway-svc", isAlive, []string{
		"--order-addrs", addrs(r.CallerToOrder), "--voucher-addrs", addrs(r.CallerToVoucher),
	})
}

func startProcess(
	t testing.TB, program, name string, isAlive func(ctx context.Context, addr string) error, args []string,
) *Replica {
	r := &Replica{Name: name, log: filepath.Join(t.TempDir(), name+".log"), metricsAddr: process.Addr(freePort(t))}
	port := freePort(t)
	var err error
	r.Server, err = process.StartServer(t.Context(), process.Config{
		Path: filepath.Join(testenv.BinDir(t), program),
		Args: append([]string{"serve", "--listen", process.Addr(port), "--metrics-listen", r.metricsAddr}, args...),
		Log:  r.log,
	}, port, func(ctx context.Context) error { return isAlive(ctx, process.Addr(port)) })
	require.NoError(t, err)
	t.Cleanup(func() {
		r.Kill()
		log := r.Log(t)
		for _, crash := range []string{"DATA RACE", "panic:", "fatal error:"} {
			if start := strings.Index(log, crash); start >= 0 {
				assert.Failf(t, name+" has a bug", "%.4000s", log[start:])
			}
		}
		if t.Failed() {
			t.Logf("the log of %s ends with:\n%s", name, log[max(0, len(log)-2000):])
		}
	})
	return r
}

// Probe fails unless the health service says SERVING of "liveness", or of "" for readiness.
func Probe(ctx context.Context, addr, service string) error {
	conn, err := grpc.NewClient("passthrough:///"+addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	health, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: service})
	if err == nil && health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		return fmt.Errorf("%s is %v", addr, health.GetStatus())
	}
	return err
}

// AwaitReady waits until the replica takes calls.
func (r *Replica) AwaitReady(t testing.TB) {
	testenv.Await(t, r.Name+" is ready", func() bool { return Probe(t.Context(), r.Addr(), "") == nil })
}

// Log returns the output of all the replica's lives.
func (r *Replica) Log(t testing.TB) string {
	log, err := os.ReadFile(r.log)
	assert.NoError(t, err)
	return string(log)
}

// Metric returns the sum of a series, or -1 if the replica does not answer.
func (r *Replica) Metric(series scrape.Series) float64 {
	sum, err := series.Sum(context.Background(), r.metricsAddr)
	if err != nil {
		return -1
	}
	return sum
}
