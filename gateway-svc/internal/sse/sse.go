// Package sse sends server-sent events, and shares one upstream stream among all the watchers of a voucher.
package sse

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/pkg/reason"
)

const contentType = "text/event-stream"

// JSON writes every message of the gateway. A stock of 0 is written too, and no message has a line break.
var JSON = protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}

var errNotReading = reason.Cancelled.Errorf("the client has stopped reading")

// Frame is one event as it is sent.
type Frame []byte

// keepAlive is a comment, which EventSource ignores.
var keepAlive = Frame(": waiting for the service\n\n")

// Message returns an event of the default type. The id may be empty.
func Message(message proto.Message, id string) (Frame, error) {
	data, err := JSON.Marshal(message)
	if id == "" {
		return fmt.Appendf(nil, "data: %s\n\n", data), err
	}
	return fmt.Appendf(nil, "id: %s\ndata: %s\n\n", id, data), err
}

// Failure returns the event that ends a stream.
func Failure(errorJSON []byte) Frame {
	return fmt.Appendf(nil, "event: error\ndata: %s\n\n", errorJSON)
}

// HasBegun reports whether w has had a frame.
func HasBegun(w http.ResponseWriter) bool { return w.Header().Get("Content-Type") == contentType }

// Send returns once the frame is on its way, or fails if the client has long stopped reading.
func Send(w http.ResponseWriter, frame Frame) error {
	if !HasBegun(w) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Cache-Control", string(route.NoStore))
		w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the events back
		_, _ = io.WriteString(w, "retry: 1000\n") // into a buffer, which is flushed below
	}
	control := http.NewResponseController(w)
	deadlineErr := control.SetWriteDeadline(time.Now().Add(route.WritePatience))
	_, writeErr := w.Write(frame)
	if cmp.Or(deadlineErr, writeErr, control.Flush()) != nil {
		return errNotReading
	}
	return nil
}
