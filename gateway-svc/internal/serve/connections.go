package serve

import (
	"container/list"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// sendBufferBytes bounds what the kernel keeps for a client that has stopped reading. Its own bound is megabytes.
const sendBufferBytes = 64 << 10

// connections keeps a server's connections within a limit.
type connections struct {
	limit int
	logs  rate.Sometimes

	mu   sync.Mutex
	open map[net.Conn]*list.Element // each one's place among the idle, or nil while it has a request
	idle list.List                  // of net.Conn, the idlest first
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, logs: rate.Sometimes{Interval: time.Minute}, open: map[net.Conn]*list.Element{}}
}

// track is an http.Server's ConnState. If no other connection is idle, the idlest is the newcomer.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		_ = socket(conn).SetWriteBuffer(sendBufferBytes) // fails only if it is closed already
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	place, known := c.open[conn]
	if place != nil {
		c.idle.Remove(place)
	}
	switch {
	case state == http.StateNew, known && state == http.StateIdle:
		c.open[conn] = c.idle.PushBack(conn)
	case known && state == http.StateActive:
		c.open[conn] = nil
	default:
		delete(c.open, conn)
	}
	if len(c.open) > c.limit {
		idlest := c.idle.Remove(c.idle.Front()).(net.Conn)
		delete(c.open, idlest)
		socket(idlest).Close() // TLS's own Close would wait to say goodbye
		c.logs.Do(func() {
			slog.Warn("too many connections: closing some", "addr", conn.LocalAddr().String(), "limit", c.limit)
		})
	}
}

func socket(conn net.Conn) *net.TCPConn {
	if encrypted, is := conn.(*tls.Conn); is {
		conn = encrypted.NetConn()
	}
	return conn.(*net.TCPConn)
}
