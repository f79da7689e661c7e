package server

import (
	"context"
	"errors"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	maxReflectionStreams = 256 // each may hold a whole file's descriptor
	maxOpenRequestBytes  = 1 << 10
)

var (
	errLongRequest = reason.InvalidArgument.Errorf(
		"a request to a health or reflection stream must be at most %d bytes", maxOpenRequestBytes)
	// On UNIMPLEMENTED a gRPC client goes on without the stream; on any other error, it takes the replica for dead.
	errNoHealthStream = status.Error(codes.Unimplemented, "too many health streams are open; use Check")
)

func (g *gate) stream(
	service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler,
) error {
	ctx := stream.Context()
	work, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.stopping, cancel)()
	// A compressed copy would be neither shared nor tracked.
	if err := grpc.SetSendCompressor(ctx, encoding.Identity); err != nil {
		return err
	}
	paced := &pacedStream{
		ServerStream: stream, ctx: work, connection: connectionOf(ctx), patience: g.config.streamPatience(),
	}
	paced.connection.streams.Add(1)
	defer paced.connection.streams.Add(-1)

	m, guarded := g.methods[info.FullMethod]
	if !guarded {
		return g.openStream(ctx, info.FullMethod, func() error { return handler(service, shortRequests{paced}) })
	}
	err := g.admit(work, m, func(work context.Context) error {
		caller := auth.FromContext(work)
		if caller.Role == auth.Buyer {
			if !g.buyerStreams.Take(caller.UserID, protocol.MaxBuyerStreams) {
				return protocol.ErrTooManyStreams
			}
			defer g.buyerStreams.Release(caller.UserID)
		}
		if caller.IsRevocable() && !info.IsClientStream { // a relay's watches each end with their own credential
			var stop context.CancelFunc
			work, stop = g.authenticator.WhileValid(work, authorization(work))
			defer stop()
		}
		paced.ctx = work
		var served grpc.ServerStream = paced
		if caller.IsConfined() {
			served = confinedStream{paced, g.owners}
		}
		err := handler(service, served)
		if lapse, ended := errors.AsType[*reason.Error](context.Cause(work)); ended {
			return lapse
		}
		return err
	})
	if err != nil && g.stopping.Err() != nil {
		err = errStopping
	}
	return m.finish(ctx, err)
}

// openStream admits a health or reflection stream, which needs no credential.
func (g *gate) openStream(ctx context.Context, fullMethod string, handle func() error) error {
	limit, refusal := min(g.config.MaxCalls, maxReflectionStreams), error(errOverloaded)
	if fullMethod == grpc_health_v1.Health_Watch_FullMethodName {
		limit, refusal = g.config.MaxCalls, errNoHealthStream
	}
	err := refusal
	if g.openStreams.Take(fullMethod, limit) {
		defer g.openStreams.Release(fullMethod)
		err = handle()
	}
	if failure, ours := errors.AsType[*reason.Error](err); ours {
		return newAnswer(failure).send(ctx)
	}
	return err
}

// shortRequests refuses what a stream that is open to all would have to keep or to echo.
type shortRequests struct{ grpc.ServerStream }

func (s shortRequests) RecvMsg(request any) error {
	err := s.ServerStream.RecvMsg(request)
	if err == nil && proto.Size(request.(proto.Message)) > maxOpenRequestBytes {
		return errLongRequest
	}
	return err
}
