package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/testenv"
)

// Replica is a service's process outside any stack. Nothing waits for it or restarts it.
type Replica struct {
	*process.Process
	// Client has no credential, and reaches only this replica's service.
	Client Client
	Health grpc_health_v1.HealthClient

	log string
}

// Launch runs a command line such as "order-svc serve" with these NAME=value
// settings and free loopback ports. The process ends with the test.
func Launch(t testing.TB, command string, env ...string) *Replica {
	t.Helper()
	words := strings.Fields(command)
	program := filepath.Join(testenv.BinDir(t), words[0])
	addr := FreeAddr(t)
	r := &Replica{log: filepath.Join(t.TempDir(), "log")}
	var err error
	r.Process, err = process.Start(process.Config{
		Path: program,
		Args: words[1:],
		Env: slices.Concat(os.Environ(),
			[]string{"SECKILL_LISTEN=" + addr, "SECKILL_METRICS_LISTEN=" + FreeAddr(t)}, env),
		Log: r.log,
	})
	require.NoError(t, err)
	t.Cleanup(r.Kill)

	// Unlike client.Dial's, this connection also reaches a replica that is not ready.
	conn, err := grpc.NewClient(addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	r.Client = NewClient([]*grpc.ClientConn{conn}, []*grpc.ClientConn{conn})
	r.Health = grpc_health_v1.NewHealthClient(conn)
	return r
}

// FreeAddr returns a loopback address that nothing listens on.
func FreeAddr(t testing.TB) string {
	t.Helper()
	port, err := process.FreePort()
	require.NoError(t, err)
	return process.Addr(port)
}

// Log returns all that the process has written.
func (r *Replica) Log(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(r.log)
	require.NoError(t, err)
	return string(text)
}

// AwaitLog waits until the process has written this text.
func (r *Replica) AwaitLog(t testing.TB, text string) {
	t.Helper()
	testenv.Await(t, "the log says "+text, func() bool { return strings.Contains(r.Log(t), text) })
}

// AwaitHealth waits until the replica reports this readiness.
func (r *Replica) AwaitHealth(t testing.TB, want grpc_health_v1.HealthCheckResponse_ServingStatus) {
	t.Helper()
	r.AwaitLog(t, "listening") // or gRPC would back off for a second
	testenv.Await(t, "the replica is "+want.String(), func() bool {
		health, _ := r.Health.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
		return health.GetStatus() == want
	})
}

// AwaitExit waits until the process ends by itself, and returns nil for exit status 0.
func (r *Replica) AwaitExit(t testing.TB) error {
	t.Helper()
	select {
	case <-r.Done():
	case <-time.After(testenv.Patience):
		require.FailNow(t, "the process is still running", r.Log(t))
	}
	return r.Err()
}
