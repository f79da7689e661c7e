package server_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	testpb "google.golang.org/grpc/interop/grpc_testing"

	"github.com/seckill/seckill/internal/process"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/server"
)

const adminKey = "an-admin-key-for-tests"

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
	authenticator, err := auth.New(t.Context(), auth.Config{Keys: auth.KeysConfig{Admin: []string{adminKey}, Internal: []string{adminKey + "-2"}}}, nil)
	require.NoError(t, err)
	return server.Config{Listen: process.Addr(port), MaxCalls: 10, DefaultDeadline: 50 * time.Millisecond, MaxConnectionAge: time.Hour, DrainTimeout: time.Minute},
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

func TestAFaultyHandlerNeitherStopsTheServerNorLeaksItsError(t *testing.T) {
	config, service := setUp(t)
	description := testpb.TestService_ServiceDesc
	for _, method := range description.Methods {
		service.Rules["/"+description.ServiceName+"/"+method.MethodName] = auth.Admin
	}
	for _, stream := range description.Streams {
		service.Rules["/"+description.ServiceName+"/"+stream.StreamName] = auth.Admin
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- server.Run(ctx, config, service) }()
	conn, err := client.Dial(client.Config{Addrs: []string{config.Listen}, Credential: adminKey}, grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
	require.NoError(t, err)
	defer conn.Close()
	rpc := testpb.NewTestServiceClient(conn)

	_, panicked := rpc.EmptyCall(ctx, nil)
	_, failed := rpc.UnaryCall(ctx, nil)
	for _, err := range []error{panicked, failed} {
		assert.Equal(t, reason.Internal, client.Reason(err))
		assert.NotContains(t, err.Error(), "secret")
	}
	_, hung := rpc.CacheableUnaryCall(ctx, nil)
	assert.Equal(t, reason.Unavailable, client.Reason(hung), "the default deadline ends a call that brought none")

	stop()
	assert.NoError(t, <-stopped)
}
