package server_test

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	testpb "google.golang.org/grpc/interop/grpc_testing"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/pkg/server"
)

// connectSilently opens a connection that sends nothing.
func connectSilently(t *testing.T, addr string) net.Conn {
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

func awaitClose(t *testing.T, conn net.Conn) {
	t.Helper()
	_, err := io.Copy(io.Discard, conn)
	require.NoError(t, err, "the server must close the connection")
}

func freeAddr(t *testing.T) string {
	port, err := process.FreePort()
	require.NoError(t, err)
	return process.Addr(port)
}

func TestASilentConnectionIsClosed(t *testing.T) {
	server.SetHandshakeTimeout(t, 10*time.Millisecond)
	metrics, probes := freeAddr(t), freeAddr(t)
	s := serve(t, func(config *server.Config, _ *server.Service) {
		config.MetricsListen, config.ProbeListen = metrics, probes
	})

	for _, addr := range []string{s.addr, metrics, probes} {
		awaitClose(t, connectSilently(t, addr))
	}
}

func TestASilentConnectionDoesNotOutlastTheDrain(t *testing.T) {
	server.SetHandshakeTimeout(t, time.Hour)
	probes := freeAddr(t)
	s := serve(t, func(config *server.Config, _ *server.Service) {
		config.ProbeListen, config.DrainTimeout = probes, time.Millisecond
	})
	for _, addr := range []string{s.addr, probes} {
		_, err := connectSilently(t, addr).Read(make([]byte, 1)) // the server's greeting shows that it has accepted
		require.NoError(t, err)
	}

	s.stop()
}

// held answers a call only when it is told to.
type held struct {
	testpb.UnimplementedTestServiceServer
	arrived, answer chan struct{}
}

func (h held) EmptyCall(ctx context.Context, _ *testpb.Empty) (*testpb.Empty, error) {
	close(h.arrived)
	select {
	case <-h.answer:
	case <-ctx.Done():
	}
	return &testpb.Empty{}, nil
}

func TestOneConnectionTooManyClosesTheIdlest(t *testing.T) {
	server.SetHandshakeTimeout(t, time.Hour)
	ctx, handlers := patient(t), held{arrived: make(chan struct{}), answer: make(chan struct{})}
	s := serve(t, handledBy(handlers), func(config *server.Config, _ *server.Service) { config.MaxConnections = 3 })
	s.key = viewerKey
	oldest, answered := s.dial(), make(chan error, 1)
	go func() {
		_, err := testpb.NewTestServiceClient(oldest).EmptyCall(ctx, nil)
		answered <- err
	}()
	receive(t, "the call has arrived", handlers.arrived)
	idlest, idle := connectSilently(t, s.addr), connectSilently(t, s.addr)
	defer idle.Close()

	awaitReady(ctx, t, s.dial())

	awaitClose(t, idlest)
	close(handlers.answer)
	assert.NoError(t, receive(t, "the call is answered", answered))
}

func TestTheShopsConnectionOutlastsTheCrowds(t *testing.T) {
	server.SetHandshakeTimeout(t, time.Hour)
	s := serve(t, handledBy(&failing{}), func(config *server.Config, _ *server.Service) { config.MaxConnections = 2 })
	dialer, ended := noticeEnd()
	_, err := testpb.NewTestServiceClient(s.dial(dialer)).EmptyCall(patient(t), nil)
	require.NoError(t, err)
	younger := connectSilently(t, s.addr)

	newest := connectSilently(t, s.addr)
	defer newest.Close()

	awaitClose(t, younger)
	_, err = newest.Read(make([]byte, 1))
	assert.NoError(t, err, "the newcomer must be greeted")
	assert.NoError(t, ended.Err(), "the shop's connection must stay")
}

func TestSidePortsLimitTheirConnections(t *testing.T) {
	server.SetHandshakeTimeout(t, time.Hour)
	metrics, probes := freeAddr(t), freeAddr(t)
	serve(t, func(config *server.Config, _ *server.Service) {
		config.MetricsListen, config.ProbeListen = metrics, probes
	})

	for _, addr := range []string{metrics, probes} {
		first := connectSilently(t, addr)
		for range 2 * 64 {
			connectSilently(t, addr)
		}
		awaitClose(t, first)
	}
}

func awaitReady(ctx context.Context, t *testing.T, conn *grpc.ClientConn) {
	t.Helper()
	conn.Connect()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		require.True(t, conn.WaitForStateChange(ctx, state), "gave up waiting for a connection")
	}
}
