package server

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"

	"github.com/seckill/seckill/pkg/reason"
)

var errStalled = reason.Unavailable.Errorf("the stream was dropped because its client stopped reading; open it again")

// pacedStream has one message at a time in gRPC's hands. By itself gRPC queues 64 KiB for a client
// that has stopped reading, in buffers of several times that size, and then waits for ever.
type pacedStream struct {
	grpc.ServerStream
	ctx        context.Context
	connection *connection
	patience   time.Duration
	failed     error
}

func (s *pacedStream) Context() context.Context { return s.ctx }

// SendMsg returns once the message has been written to the connection.
func (s *pacedStream) SendMsg(message any) error {
	if s.failed != nil {
		return s.failed
	}
	written, confirm := context.WithCancel(context.Background())
	if err := s.ServerStream.SendMsg(tracked{message, receipt(confirm)}); err != nil {
		return err
	}
	select {
	case <-written.Done():
		return nil
	case <-s.ctx.Done():
		s.failed = s.ctx.Err()
	case <-time.After(s.patience):
		s.failed = errStalled
	}
	dropped := &s.connection.dropped
	dropped.Add(1)
	context.AfterFunc(written, func() { dropped.Add(-1) })
	return s.failed
}

// tracked is a message whose sender wants to know when gRPC has finished with it.
type tracked struct {
	message any
	receipt receipt
}

// receipt poses as a buffer's pool, since gRPC returns a buffer when it has written or discarded it.
type receipt func()

func (receipt) Get(int) *[]byte { return nil }
func (r receipt) Put(*[]byte)   { r() }

// nothing has room that is never used: gRPC does not return small buffers.
var nothing = make([]byte, 0, 4<<10)

// codec ends a tracked message with an empty buffer that belongs to its receipt.
type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(message any) (data mem.BufferSlice, err error) {
	t, isTracked := message.(tracked)
	if !isTracked {
		return c.CodecV2.Marshal(message)
	}
	if shared, marshalled := t.message.(mem.SliceBuffer); marshalled {
		data = mem.BufferSlice{shared}
	} else if data, err = c.CodecV2.Marshal(t.message); err != nil {
		return nil, err
	}
	return append(data, mem.NewBuffer(&nothing, t.receipt)), nil
}
