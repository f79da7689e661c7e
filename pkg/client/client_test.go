package client_test

import (
	"context"
	"encoding/json"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	testpb "google.golang.org/grpc/interop/grpc_testing"

	"github.com/seckill/seckill/pkg/client"
)

// replica answers with its name. While it is silent it answers nothing, health checks included.
type replica struct {
	testpb.UnimplementedTestServiceServer
	name    string
	silence sync.RWMutex
	ignored chan struct{} // has a value for each UnaryCall that met the silence
}

func (r *replica) UnaryCall(context.Context, *testpb.SimpleRequest) (*testpb.SimpleResponse, error) {
	return &testpb.SimpleResponse{Hostname: r.name}, nil
}

func (r *replica) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if !r.silence.TryRLock() {
		if info.FullMethod == testpb.TestService_UnaryCall_FullMethodName {
			r.ignored <- struct{}{}
		}
		r.silence.RLock()
	}
	defer r.silence.RUnlock()
	return handler(ctx, request)
}

func (r *replica) silenced(t *testing.T) (resume func()) {
	r.silence.Lock()
	resume = sync.OnceFunc(r.silence.Unlock)
	t.Cleanup(resume)
	return resume
}

// fleet is a client of several replicas, all of which have answered it.
type fleet struct {
	t        *testing.T
	ctx      context.Context
	rpc      testpb.TestServiceClient
	replicas map[string]*replica
	ignored  chan struct{}
}

func newFleet(t *testing.T, names ...string) fleet {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	f := fleet{t: t, ctx: ctx, replicas: map[string]*replica{}, ignored: make(chan struct{}, 100)}
	var addrs []string
	for _, name := range names {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		r := &replica{name: name, ignored: f.ignored}
		server := grpc.NewServer(grpc.UnaryInterceptor(r.intercept))
		testpb.RegisterTestServiceServer(server, r)
		healthpb.RegisterHealthServer(server, health.NewServer())
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)
		f.replicas[name], addrs = r, append(addrs, listener.Addr().String())
	}
	conn, err := client.Dial(client.Config{Addrs: addrs})
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	f.rpc = testpb.NewTestServiceClient(conn)
	for _, name := range names {
		f.callUntil(name)
	}
	return f
}

const nobody = ""

// call returns who answered. It gives up on a call that meets silence, as a deadline would.
func (f fleet) call() string {
	require.NoError(f.t, f.ctx.Err(), "the test's patience is used up")
	ctx, giveUp := context.WithCancel(f.ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer giveUp()
	watcher.Go(func() {
		select {
		case <-f.ignored:
			giveUp()
		case <-ctx.Done():
		}
	})
	response, _ := f.rpc.UnaryCall(ctx, nil)
	return response.GetHostname()
}

func (f fleet) callUntil(name string) {
	for answered := f.call(); answered != name; {
		answered = f.call()
	}
}

func (f fleet) tally(calls int) map[string]int {
	answers := map[string]int{}
	for range calls {
		answers[f.call()]++
	}
	return answers
}

func TestASilentReplicaIsAvoidedUntilItAnswers(t *testing.T) {
	f := newFleet(t, "a", "b", "c")
	assert.Equal(t, map[string]int{"a": 4, "b": 4, "c": 4}, f.tally(12))

	resume := f.replicas["b"].silenced(t)
	f.callUntil(nobody)
	assert.Equal(t, map[string]int{"a": 6, "c": 6}, f.tally(12))

	resume()
	f.callUntil("b")
	assert.Equal(t, map[string]int{"a": 4, "b": 4, "c": 4}, f.tally(12))
}

func TestCallsAreStillSentWhenEveryReplicaIsSilent(t *testing.T) {
	f := newFleet(t, "a", "b")
	f.replicas["a"].silenced(t)
	resume := f.replicas["b"].silenced(t)

	assert.Equal(t, map[string]int{nobody: 4}, f.tally(4))

	resume()
	f.callUntil("b")
}

// gRPC makes five attempts at most, and shortens or lengthens each wait by up to a fifth.
func TestTheRetryPolicyOutlastsAFailoverWithinHalfAMinute(t *testing.T) {
	const failover, deadline = 10 * time.Second, 30 * time.Second
	var config struct {
		MethodConfig []struct {
			RetryPolicy struct {
				MaxAttempts, BackoffMultiplier int
				InitialBackoff, MaxBackoff     string
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(client.RetryServiceConfig), &config))
	policy := config.MethodConfig[0].RetryPolicy
	wait, err := time.ParseDuration(policy.InitialBackoff)
	require.NoError(t, err)
	longest, err := time.ParseDuration(policy.MaxBackoff)
	require.NoError(t, err)
	var waited time.Duration
	for range min(policy.MaxAttempts, 5) - 1 {
		waited, wait = waited+min(wait, longest), wait*time.Duration(policy.BackoffMultiplier)
	}
	assert.Greater(t, waited*4/5, failover, "every attempt could fall into the failover")
	assert.Less(t, failover+longest*6/5, deadline, "the attempt after the failover could come too late")
}
