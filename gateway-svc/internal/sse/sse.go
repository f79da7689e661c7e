// Package sse sends server-sent events, and shares one upstream stream among all the watchers of a voucher.
package sse

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// JSON writes every message of the gateway. A stock of 0 is written too, and no message has a line break.
var JSON = protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}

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

// Kind is the type of an event that is not of the default one.
type Kind string

// The kinds.
const (
	Failure   Kind = "error" // ends a stream
	Orders    Kind = "orders"
	NoVoucher Kind = "no-voucher"
)

// Event returns an event of this kind.
func (k Kind) Event(json []byte) Frame { return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", k, json) }
