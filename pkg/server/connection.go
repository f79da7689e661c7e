package server

import (
	"context"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/peer"
)

// connection knows what it carries, so that its listener can tell which to close.
type connection struct {
	net.Conn
	listener *listener
	accepted time.Time
	ofShop   atomic.Bool  // it has carried an admin, backend or internal key
	lastCall atomic.Int64 // when the last unary call ended, as a Duration since accepted
	calls    atomic.Int64 // unary calls in progress
	streams  atomic.Int64 // streams in progress
	dropped  atomic.Int64 // streams that have ended, but whose last message gRPC still holds
}

func (c *connection) Close() error {
	c.listener.remove(c)
	return c.Conn.Close()
}

// localAddr leads from a call to its connection: addresses are all that gRPC passes on.
type localAddr struct {
	net.Addr
	connection *connection
}

func (c *connection) LocalAddr() net.Addr { return localAddr{c.Conn.LocalAddr(), c} }

func connectionOf(ctx context.Context) *connection {
	client, _ := peer.FromContext(ctx)
	return client.LocalAddr.(localAddr).connection
}

func (c *connection) host() netip.Addr { return c.RemoteAddr().(*net.TCPAddr).AddrPort().Addr() }

func (c *connection) markAsShops() {
	if !c.ofShop.Load() {
		c.ofShop.Store(true)
		c.listener.shopHosts.Add(c.host(), struct{}{})
	}
}

func (c *connection) endCall(now time.Time) {
	c.lastCall.Store(int64(now.Sub(c.accepted)))
	c.calls.Add(-1)
}

// idle is how long the connection has been without a unary call.
func (c *connection) idle(now time.Time) time.Duration {
	if c.calls.Load() > 0 {
		return 0
	}
	return now.Sub(c.accepted) - time.Duration(c.lastCall.Load())
}

// clogged reports that most of the connection's streams have been dropped. A gRPC server cannot
// reset one stream, so only closing frees them. The second lets the last call's reply get out.
func (c *connection) clogged() bool {
	return c.dropped.Load() > c.streams.Load() && c.idle(time.Now()) > time.Second
}
