// Package harness runs the real services for black-box tests, and gives the
// tests their clients, databases, logs and metrics.
package harness

import (
	"cmp"
	"crypto/tls"
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/teststack"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/stack"
)

// Stack is a running deployment with a Redis of its own. Its databases are on
// the MySQL that all tests share, unless its Config names others.
// Its own helpers, such as Buy and Audit, only set the scene or read it, so they retry.
type Stack struct {
	*stack.Stack
	// A client for each key, balanced over the replicas.
	Admin, Backend, Viewer, Internal Client
	OrderDB, VoucherDB               *sql.DB
	Redis                            *redis.Client
	// Proxy is nil without the option WithProxy.
	Proxy *Proxy

	dir string
}

// Option changes how the test and order-svc reach the services.
type Option func(*links)

type links struct {
	proxy bool
	tls   *tls.Config
}

// WithProxy puts a Proxy between order-svc and voucher-svc.
func WithProxy() Option { return func(l *links) { l.proxy = true } }

// WithTLS makes the stack's clients use TLS.
func WithTLS(config *tls.Config) Option { return func(l *links) { l.tls = config } }

var shared struct {
	sync.Mutex
	dir   string
	stack *Stack
}

// Main runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	// Parallel tests mostly wait for clocks and other processes, so cores are no measure.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "seckill-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	shared.dir = dir
	testenv.Main(m)
	if shared.stack != nil {
		shared.stack.Stop()
	}
}

// Shared returns the stack of 3 order replicas, 2 voucher replicas and a gateway
// that most tests use. Each keeps to its own vouchers and users, and stops no process.
func Shared(t testing.TB) *Stack {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.stack == nil {
		shared.stack = start(outlasting{t},
			stack.Config{Dir: shared.dir, OrderReplicas: 3, VoucherReplicas: 2, Gateway: true}, links{})
	}
	t.Cleanup(func() { shared.stack.checkLogs(t) })
	return shared.stack
}

// outlasting keeps what a test starts from ending with it.
type outlasting struct{ testing.TB }

func (outlasting) Cleanup(func()) {}

// Start returns a stack that ends with the test. The zero Config gives one replica of each service.
func Start(t testing.TB, config stack.Config, options ...Option) *Stack {
	t.Helper()
	var l links
	for _, option := range options {
		option(&l)
	}
	config.Dir = cmp.Or(config.Dir, t.TempDir())
	s := start(t, config, l)
	t.Cleanup(func() {
		s.close()
		s.checkLogs(t)
	})
	return s
}

func start(t testing.TB, config stack.Config, l links) *Stack {
	t.Helper()
	s := &Stack{dir: config.Dir}
	if l.proxy {
		s.Proxy = startProxy(t)
		config.OrderEnv = append(config.OrderEnv, "SECKILL_VOUCHER_ADDRS="+s.Proxy.addr)
	}
	s.Stack = teststack.Start(t, config)

	info := s.Info()
	anonymous := NewClient(dialEach(t, info.OrderAddrs, l.tls), dialEach(t, info.VoucherAddrs, l.tls))
	s.Admin, s.Backend = anonymous.As(info.Keys.Admin), anonymous.As(info.Keys.Backend)
	s.Viewer, s.Internal = anonymous.As(info.Keys.Viewer), anonymous.As(info.Keys.Internal)
	s.OrderDB, s.VoucherDB = openDB(t, info.OrderDSN), openDB(t, info.VoucherDSN)
	s.Redis = redis.NewClient(&redis.Options{Addr: info.RedisAddr})
	if l.proxy {
		s.Proxy.connect(s.Internal.vouchers)
	}
	return s
}

func dialEach(t testing.TB, addrs []string, config *tls.Config) (conns []*grpc.ClientConn) {
	t.Helper()
	for _, addr := range addrs {
		conn, err := client.Dial(client.Config{Addrs: []string{addr}, TLS: config})
		require.NoError(t, err)
		conns = append(conns, conn)
	}
	return conns
}

func (s *Stack) close() {
	s.Admin.Close()
	s.OrderDB.Close()
	s.VoucherDB.Close()
	s.Redis.Close()
	s.Stop()
}

// Log returns all that a process, such as "order-svc-1", has written.
func (s *Stack) Log(t testing.TB, process string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, process+".log"))
	require.NoError(t, err)
	return string(text)
}

// checkLogs fails a test during which a service raced, panicked or logged a key.
func (s *Stack) checkLogs(t testing.TB) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(s.dir, "*-svc-*.log"))
	require.NoError(t, err)
	keys := s.Info().Keys
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, unwanted := range []string{
			"DATA RACE", "panic: ", keys.Admin, keys.Backend, keys.Viewer, keys.Internal, keys.Public, keys.Till,
		} {
			assert.NotContains(t, string(text), unwanted, path)
		}
	}
}
