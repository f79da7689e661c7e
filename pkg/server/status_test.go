package server_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"

	"github.com/seckill/seckill/pkg/reason"
)

// failing fails its first calls, and then succeeds.
type failing struct {
	testpb.UnimplementedTestServiceServer
	with  error
	times int64
	calls atomic.Int64
}

func (f *failing) EmptyCall(context.Context, *testpb.Empty) (*testpb.Empty, error) {
	if f.calls.Add(1) <= f.times {
		return nil, f.with
	}
	return &testpb.Empty{}, nil
}

func TestTheReasonIsAlsoInATrailer(t *testing.T) {
	rpc := testpb.NewTestServiceClient(serve(t, handledBy(&failing{with: reason.SoldOut.Errorf("sold out"), times: 2})).dial())

	for _, want := range [][]string{{"SOLD_OUT"}, {"SOLD_OUT"}, nil} { // the second answer is the first, kept
		var trailer metadata.MD
		_, err := rpc.EmptyCall(patient(t), nil, grpc.Trailer(&trailer))
		assert.Equal(t, want, trailer.Get("seckill-reason"), "the call ended with: %v", err)
	}
}

// gRPC repeats a call only if no header came before its status.
func TestTheTrailerDoesNotPreventRetries(t *testing.T) {
	policy := grpc.WithDefaultServiceConfig(`{"healthCheckConfig": {}, "loadBalancingConfig": [{"round_robin": {}}],
		"methodConfig": [{"name": [{}], "retryPolicy": {
		"maxAttempts": 2, "initialBackoff": "0.001s", "maxBackoff": "0.001s", "backoffMultiplier": 1,
			"retryableStatusCodes": ["UNAVAILABLE"]}}]}`)
	conn := serve(t, handledBy(&failing{with: reason.Unavailable.Errorf("not yet"), times: 1})).dial(policy)

	_, err := testpb.NewTestServiceClient(conn).EmptyCall(patient(t), nil)

	require.NoError(t, err)
}
