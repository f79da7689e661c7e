package server_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/server"
)

const (
	adminKey  = "an-admin-key-for-tests"
	viewerKey = "a-viewer-key-for-tests"
	maxCalls  = 10
)

// faulty has a method for each way in which a handler can go wrong.
type faulty struct {
	testpb.UnimplementedTestServiceServer
}

func (faulty) EmptyCall(context.Context, *testpb.Empty) (*testpb.Empty, error) { panic("a secret") }

func (faulty) UnaryCall(context.Context, *testpb.SimpleRequest) (*testpb.SimpleResponse, error) {
	return nil, errors.New("a secret")
}

func (faulty) CacheableUnaryCall(ctx context.Context, _ *testpb.SimpleRequest) (*testpb.SimpleResponse, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func setUp(t *testing.T) (server.Config, server.Service) {
	port, err := process.FreePort()
	require.NoError(t, err)
	authenticator, err := auth.New(t.Context(),
		auth.Config{
			Keys: auth.KeysConfig{Admin: []string{adminKey}, Viewer: []string{viewerKey}, Internal: []string{adminKey + "-2"}},
		}, nil)
	require.NoError(t, err)
	return server.Config{
			Listen: process.Addr(port), MaxCalls: maxCalls, DefaultDeadline: 50 * time.Millisecond,
			MaxConnectionAge: time.Hour, DrainTimeout: time.Minute,
		},
		server.Service{
			Register:      func(r grpc.ServiceRegistrar) { testpb.RegisterTestServiceServer(r, faulty{}) },
			Rules:         auth.Rules{},
			Authenticator: authenticator,
			Prepare:       func(context.Context) error { return nil },
			Background:    func(context.Context) {},
		}
}

func TestAMethodWithoutARuleStopsTheStart(t *testing.T) {
	config, service := setUp(t)
	assert.ErrorContains(t, server.Run(t.Context(), config, service), "no rule says who may call /grpc.testing.TestService/")
}

func TestMaxCallsHasLimits(t *testing.T) {
	config, service := setUp(t)
	for _, config.MaxCalls = range []int{0, 100_001} {
		assert.EqualError(t, server.Run(t.Context(), config, service), "--max-calls must be from 1 to 100000")
	}
}

func TestMaxConnectionsMustNotBeNegative(t *testing.T) {
	config, service := setUp(t)
	config.MaxConnections = -1
	assert.EqualError(t, server.Run(t.Context(), config, service), "--max-connections must not be negative")
}

func TestAFailedPrepareStopsTheStart(t *testing.T) {
	config, service := setUp(t)
	allowKeys(service.Rules)
	cause := errors.New("the schema is from a later version")
	service.Prepare = func(context.Context) error { return cause }
	ctx := patient(t)

	assert.ErrorIs(t, server.Run(ctx, config, service), cause)
	assert.NoError(t, ctx.Err(), "Run must stop by itself")
}

func TestStoppingDuringPrepareIsNoError(t *testing.T) {
	serve(t, func(_ *server.Config, service *server.Service) {
		service.Prepare = func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}
	})
}

// patient returns a context that only a failing test uses up.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func receive[T any](t *testing.T, what string, events <-chan T) (event T) {
	t.Helper()
	select {
	case event = <-events:
	case <-time.After(time.Minute):
		require.FailNow(t, "gave up waiting until "+what)
	}
	return event
}

func allowKeys(rules auth.Rules) {
	description := testpb.TestService_ServiceDesc
	for _, method := range description.Methods {
		rules["/"+description.ServiceName+"/"+method.MethodName] = auth.Admin | auth.Viewer
	}
	for _, stream := range description.Streams {
		rules["/"+description.ServiceName+"/"+stream.StreamName] = auth.Admin | auth.Viewer
	}
}

// running is a server that has begun to listen.
type running struct {
	t    *testing.T
	addr string
	key  string // what dial presents
	stop func() // waits until Run has returned
}

type option func(*server.Config, *server.Service)

func handledBy(handlers testpb.TestServiceServer) option {
	return func(_ *server.Config, service *server.Service) {
		service.Register = func(r grpc.ServiceRegistrar) { testpb.RegisterTestServiceServer(r, handlers) }
	}
}

// serve runs a server until the test ends.
func serve(t *testing.T, options ...option) running {
	config, service := setUp(t)
	allowKeys(service.Rules)
	for _, change := range options {
		change(&config, &service)
	}
	listening, prepare := make(chan struct{}), service.Prepare
	service.Prepare = func(ctx context.Context) error {
		close(listening)
		return prepare(ctx)
	}
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() {
		stopped <- server.Run(ctx, config, service)
		close(stopped)
	}()
	stop := func() {
		cancel()
		assert.NoError(t, receive(t, "the server has stopped", stopped))
	}
	t.Cleanup(stop)
	receive(t, "the server listens", listening)
	return running{t, config.Listen, adminKey, stop}
}

func (r running) dial(options ...grpc.DialOption) *grpc.ClientConn {
	options = append(options, grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
	conn, err := client.Dial(client.Config{Addrs: []string{r.addr}, Credential: r.key}, options...)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

func TestAFaultyHandlerNeitherStopsTheServerNorLeaksItsError(t *testing.T) {
	ctx, rpc := t.Context(), testpb.NewTestServiceClient(serve(t).dial())

	_, panicked := rpc.EmptyCall(ctx, nil)
	_, failed := rpc.UnaryCall(ctx, nil)
	for _, err := range []error{panicked, failed} {
		assert.Equal(t, reason.Internal, client.Reason(err))
		assert.NotContains(t, err.Error(), "secret")
	}
	_, hung := rpc.CacheableUnaryCall(ctx, nil)
	assert.Equal(t, reason.Unavailable, client.Reason(hung), "the default deadline ends a call that brought none")
}

// Each client holds a health stream, and anyone may open one.
func TestClientsConnectWhenHealthStreamsAreUsedUp(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	dial := serve(t).dial
	for range maxCalls + 1 {
		_, err := healthpb.NewHealthClient(dial()).Check(ctx, &healthpb.HealthCheckRequest{})
		require.NoError(t, err)
	}

	stream, err := healthpb.NewHealthClient(dial()).Watch(ctx, &healthpb.HealthCheckRequest{})
	require.NoError(t, err)
	_, err = stream.Recv()
	assert.Equal(t, codes.Unimplemented, status.Code(err))
}

// The gate counts a call only once its request has arrived.
func TestCallsThatSendNoRequestAreBounded(t *testing.T) {
	conn := serve(t).dial()
	begin := func(ctx context.Context) error {
		_, err := conn.NewStream(ctx, &grpc.StreamDesc{}, testpb.TestService_EmptyCall_FullMethodName)
		return err
	}
	for range 4*maxCalls - 1 { // the connection's health stream is one more
		require.NoError(t, begin(t.Context()))
	}

	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	assert.Equal(t, codes.DeadlineExceeded, status.Code(begin(impatient)))
}
