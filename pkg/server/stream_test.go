package server_test

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/gzip"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	window       = 64 << 10 // what a client takes in without reading
	messageBytes = 1 << 10
)

// endless streams until a Send fails, and then reports how many had succeeded.
type endless struct {
	testpb.UnimplementedTestServiceServer
	sent chan int
}

func newEndless() endless { return endless{sent: make(chan int, maxCalls)} }

func (e endless) StreamingOutputCall(_ *testpb.StreamingOutputCallRequest, stream testpb.TestService_StreamingOutputCallServer) error {
	message := &testpb.StreamingOutputCallResponse{Payload: &testpb.Payload{Body: make([]byte, messageBytes)}}
	for sent := 0; ; sent++ {
		if err := stream.Send(message); err != nil {
			e.sent <- sent
			return err
		}
	}
}

func openEndless(t *testing.T, conn *grpc.ClientConn, options ...grpc.CallOption) testpb.TestService_StreamingOutputCallClient {
	stream, err := testpb.NewTestServiceClient(conn).StreamingOutputCall(t.Context(), nil, options...)
	require.NoError(t, err)
	return stream
}

func TestAStreamThatIsNotReadIsDropped(t *testing.T) {
	t.Parallel()
	for _, compressor := range []string{encoding.Identity, gzip.Name} {
		t.Run(compressor, func(t *testing.T) {
			t.Parallel()
			handlers := newEndless()
			conn := serve(t, handledBy(handlers)).dial(grpc.WithStaticStreamWindowSize(window))
			stream := openEndless(t, conn, grpc.UseCompressor(compressor))

			assert.LessOrEqual(t, receive(t, "the stream is dropped", handlers.sent), window/messageBytes, "the server must queue nothing")

			var err error
			for err == nil {
				_, err = stream.Recv()
			}
			assert.Equal(t, reason.Unavailable, client.Reason(err))
			assert.ErrorContains(t, err, "stopped reading")
		})
	}
}

func TestAStreamThatIsReadGoesOn(t *testing.T) {
	t.Parallel()
	stream := openEndless(t, serve(t, handledBy(newEndless())).dial(grpc.WithStaticStreamWindowSize(window)))
	for range 10 * window / messageBytes {
		message, err := stream.Recv()
		require.NoError(t, err)
		require.Len(t, message.GetPayload().GetBody(), messageBytes)
	}
}

// noticed is a connection that reports its end.
type noticed struct {
	net.Conn
	end func()
}

func (n noticed) Close() error {
	n.end()
	return n.Conn.Close()
}

// noticeEnd returns a context that ends with the first of the dialer's connections.
func noticeEnd() (dialer grpc.DialOption, ended context.Context) {
	ended, end := context.WithCancel(context.Background())
	return grpc.WithContextDialer(func(ctx context.Context, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		return noticed{conn, end}, err
	}), ended
}

func TestAConnectionOfDroppedStreamsIsClosed(t *testing.T) {
	t.Parallel()
	dialer, ended := noticeEnd()
	conn := serve(t, handledBy(newEndless())).dial(grpc.WithStaticStreamWindowSize(window), dialer)

	for range 2 { // the connection's health stream stays alive
		openEndless(t, conn)
	}

	receive(t, "the connection is closed", ended.Done())
}

func TestReflectionStreamsAreCountedApartFromHealth(t *testing.T) {
	t.Parallel()
	ctx, rpc := patient(t), reflectionpb.NewServerReflectionClient(serve(t).dial())
	list := func() error {
		stream, err := rpc.ServerReflectionInfo(ctx)
		require.NoError(t, err)
		_ = stream.Send(&reflectionpb.ServerReflectionRequest{
			MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{},
		}) // Recv has the error
		_, err = stream.Recv()
		return err
	}
	for range maxCalls {
		require.NoError(t, list())
	}
	assert.Equal(t, reason.Overloaded, client.Reason(list()))
}

func TestAHealthStreamTakesOnlyShortNames(t *testing.T) {
	t.Parallel()
	ctx, rpc := patient(t), healthpb.NewHealthClient(serve(t).dial())
	watch := func(name string) (*healthpb.HealthCheckResponse, error) {
		stream, err := rpc.Watch(ctx, &healthpb.HealthCheckRequest{Service: name})
		require.NoError(t, err)
		return stream.Recv()
	}

	unknown, err := watch("unknown")
	require.NoError(t, err)
	assert.Equal(t, healthpb.HealthCheckResponse_SERVICE_UNKNOWN, unknown.GetStatus())

	_, err = watch(strings.Repeat("x", 1<<10))
	assert.Equal(t, reason.InvalidArgument, client.Reason(err))
	assert.ErrorContains(t, err, "at most 1024 bytes")
}
