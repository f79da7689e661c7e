package api

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	// maxUnanswered is how many of a relay's watches may wait for their first message. Its next request then waits too.
	maxUnanswered = 1024
	// A response is full at relayedBytes. With one more message it is still under the 4 MiB that gRPC clients accept.
	relayedBytes, relayedMessages = 1 << 20, 256
	authenticationTimeout         = 10 * time.Second
)

type relayStream = grpc.BidiStreamingServer[orderv1.RelayOrdersRequest, orderv1.RelayOrdersResponse]

// relay is one RelayOrders stream.
type relay struct {
	server     *Server
	stream     relayStream
	outbox     chan *orderv1.RelayedMessage
	unanswered chan struct{}
	watches    sync.Map // each open watch's context.CancelFunc, by its id
}

// RelayOrders serves a gateway's watches on one stream. A stream for each would double the gateway's memory.
func (s *Server) RelayOrders(stream relayStream) error {
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	r := &relay{
		server: s, stream: stream,
		outbox: make(chan *orderv1.RelayedMessage, relayedMessages), unanswered: make(chan struct{}, maxUnanswered),
	}
	go func() { cancel(r.receive(ctx)) }()
	for response := (&orderv1.RelayOrdersResponse{}); ; {
		if err := stream.Send(response); err != nil {
			return err
		}
		select {
		case first := <-r.outbox:
			response = r.gather(first)
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), io.EOF) {
				return nil
			}
			return context.Cause(ctx)
		}
	}
}

// gather adds the messages that are waiting.
func (r *relay) gather(first *orderv1.RelayedMessage) *orderv1.RelayOrdersResponse {
	messages, bytes := []*orderv1.RelayedMessage{first}, proto.Size(first)
	for len(r.outbox) > 0 && bytes < relayedBytes {
		next := <-r.outbox
		messages, bytes = append(messages, next), bytes+proto.Size(next)
	}
	return &orderv1.RelayOrdersResponse{Messages: messages}
}

func (r *relay) receive(ctx context.Context) error {
	for {
		request, err := r.stream.Recv()
		if err != nil {
			return err
		}
		end, isOpen := r.watches.Load(request.GetWatchId())
		switch begins := request.GetBegin() != nil; {
		case request.GetWatchId() <= 0:
			return reason.Invalid("watch_id", "must be positive")
		case begins && isOpen:
			return reason.Invalid("watch_id", "is that of an open watch")
		case begins:
			r.begin(ctx, request)
		case isOpen:
			end.(context.CancelFunc)()
		}
	}
}

func (r *relay) begin(ctx context.Context, request *orderv1.RelayOrdersRequest) {
	select {
	case r.unanswered <- struct{}{}:
	case <-ctx.Done():
		return
	}
	answered := sync.OnceFunc(func() { <-r.unanswered })
	ctx, end := context.WithCancel(ctx)
	r.watches.Store(request.GetWatchId(), end)
	send := func(message *orderv1.RelayedMessage) error {
		defer answered()
		message.WatchId = request.GetWatchId()
		select {
		case r.outbox <- message:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	go func() {
		defer end()
		defer answered()
		defer r.watches.Delete(request.GetWatchId())
		if err := r.serve(ctx, request, send); ctx.Err() == nil {
			_ = send(&orderv1.RelayedMessage{Failure: failureToProto(err)}) // fails only if nobody is listening
		}
	}()
}

// serve admits a watch by its own credential, as the server would admit a WatchOrders.
func (r *relay) serve(
	ctx context.Context, request *orderv1.RelayOrdersRequest, send func(*orderv1.RelayedMessage) error,
) error {
	bounded, cancel := context.WithTimeout(ctx, authenticationTimeout)
	caller, err := r.server.Authenticator.Authenticate(bounded, request.GetAuthorization())
	cancel()
	if err != nil {
		return err
	}
	if err := caller.Check("WatchOrders", Rules[orderv1.OrderService_WatchOrders_FullMethodName]); err != nil {
		return err
	}
	forward := func(response *orderv1.WatchOrdersResponse) error {
		return send(&orderv1.RelayedMessage{Response: response, ForBuyer: caller.Role == auth.Buyer})
	}
	return r.server.watchOrders(auth.NewContext(ctx, caller), request.GetAuthorization(), request.GetBegin(), forward)
}

func failureToProto(err error) *orderv1.RelayedFailure {
	failure, mayBeTold := errors.AsType[*reason.Error](err)
	if !mayBeTold {
		failure = reason.Unavailable.Errorf("the watch has failed; open it again")
	}
	return &orderv1.RelayedFailure{
		Reason: string(failure.Reason), Message: failure.Message, Metadata: failure.Metadata,
		RetryDelay: durationpb.New(failure.RetryAfter),
	}
}
