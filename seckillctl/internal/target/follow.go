package target

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/internal/output"
)

const reconnectDelay = 500 * time.Millisecond

// Follow handles a stream's messages until ctx ends. Once one has come the deployment
// is known to exist, so from then on it waits out an outage and opens the stream again.
func Follow[Request, Message any](ctx context.Context,
	open func(context.Context, *Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Message], error),
	request *Request, handle func(*Message) error,
) error {
	for connected := false; ; time.Sleep(reconnectDelay) {
		stream, err := open(ctx, request, grpc.WaitForReady(connected))
		for err == nil {
			var message *Message
			if message, err = stream.Recv(); err != nil {
				break
			}
			connected = true
			if err := handle(message); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		if !connected || status.Code(err) != codes.Unavailable {
			return output.Explain(err)
		}
		output.Note("%v; reconnecting", output.Explain(err))
	}
}
