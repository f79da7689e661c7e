package sse

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/pkg/reason"
)

var errNotReading = reason.Cancelled.Errorf("the client has stopped reading")

// Stream is a reply of events. Over HTTP/1 it takes the connection from net/http once it has begun,
// which frees that package's buffers: they are most of what a waiting page would cost.
type Stream struct {
	w     http.ResponseWriter // nil once conn is set
	conn  net.Conn
	begun bool

	hangUp     context.CancelFunc
	unfollow   func() bool // after which the end of the request no longer hangs up
	letHandler chan struct{}
}

// Serve runs work, with a request whose context ends when the client goes. It returns once w is no longer needed.
func Serve(w http.ResponseWriter, r *http.Request, work func(*Stream, *http.Request)) {
	ctx, hangUp := context.WithCancel(context.WithoutCancel(r.Context()))
	s := &Stream{
		w: w, hangUp: hangUp, unfollow: context.AfterFunc(r.Context(), hangUp), letHandler: make(chan struct{}),
	}
	go func(r *http.Request) {
		defer s.end()
		work(s, r)
	}(r.WithContext(ctx))
	<-s.letHandler
}

func (s *Stream) end() {
	s.hangUp()
	if s.conn != nil {
		s.conn.Close()
		return
	}
	close(s.letHandler)
}

// Unsent returns the reply for as long as it can still get another status, and then nil.
func (s *Stream) Unsent() http.ResponseWriter {
	if s.begun {
		return nil
	}
	return s.w
}

// Send returns once the frame is on its way, or fails if the client has long stopped reading.
func (s *Stream) Send(frame Frame) (err error) {
	deadline := time.Now().Add(route.WritePatience)
	switch {
	case s.conn != nil:
		err = s.conn.SetWriteDeadline(deadline)
		if err == nil {
			_, err = s.conn.Write(frame)
		}
	case s.begun:
		err = s.flush(frame, deadline)
	default:
		err = s.begin(frame, deadline)
	}
	if err != nil {
		return errNotReading
	}
	return nil
}

func (s *Stream) flush(frame Frame, deadline time.Time) error {
	control := http.NewResponseController(s.w)
	deadlineErr := control.SetWriteDeadline(deadline)
	_, writeErr := s.w.Write(frame)
	return cmp.Or(deadlineErr, writeErr, control.Flush())
}

func (s *Stream) begin(frame Frame, deadline time.Time) error {
	s.begun = true
	header := s.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", string(route.NoStore))
	header.Set("X-Accel-Buffering", "no") // nginx would hold the events back
	takeable, isHTTP1 := s.w.(http.Hijacker)
	if isHTTP1 {
		header.Set("Connection", "close")
		header.Set("Transfer-Encoding", "identity") // no chunks: the body ends with the connection
	}
	_, _ = io.WriteString(s.w, "retry: 1000\n") // into a buffer, which is flushed next
	if err := s.flush(frame, deadline); err != nil || !isHTTP1 {
		return err
	}
	conn, _, err := takeable.Hijack()
	if err != nil {
		return err
	}
	s.w, s.conn = nil, conn
	s.unfollow()
	close(s.letHandler)
	go func() {
		_, _ = conn.Read(make([]byte, 1)) // the client has nothing more to say, so this ends when it goes
		s.hangUp()
	}()
	return nil
}
