package server

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// listener keeps the number of its connections within a limit.
type listener struct {
	net.Listener
	limit int
	logs  rate.Sometimes

	mu          sync.Mutex
	connections map[*connection]struct{}
}

func listen(addr string, limit int) (*listener, error) {
	tcp, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	return &listener{Listener: tcp, limit: limit, logs: rate.Sometimes{Interval: time.Minute}, connections: map[*connection]struct{}{}}, nil
}

// Accept makes room for a newcomer. Refusing it would let a crowd of watchers shut order-svc out.
func (l *listener) Accept() (net.Conn, error) {
	tcp, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	newcomer := &connection{Conn: tcp, listener: l, accepted: time.Now()}
	if surplus := l.add(newcomer); surplus != nil {
		surplus.Close()
		l.logs.Do(func() {
			slog.Warn("too many connections: closing the idlest", "addr", l.Addr().String(), "limit", l.limit)
		})
	}
	return newcomer, nil
}

// add returns nil if there is room, and otherwise the connection that has gone longest without a call.
func (l *listener) add(newcomer *connection) (surplus *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connections[newcomer] = struct{}{}
	if len(l.connections) <= l.limit {
		return nil
	}
	surplus, now := newcomer, time.Now()
	for c := range l.connections {
		if c.idle(now) > surplus.idle(now) {
			surplus = c
		}
	}
	return surplus
}

func (l *listener) remove(c *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.connections, c)
}

// sweep closes clogged connections until ctx ends.
func (l *listener) sweep(ctx context.Context) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			l.closeIf((*connection).clogged)
		}
	}
}

// closeAll also ends connections that have yet to finish their handshake, which gRPC's Stop would wait for.
func (l *listener) closeAll() {
	l.Close()
	l.closeIf(func(*connection) bool { return true })
}

func (l *listener) closeIf(unwanted func(*connection) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.connections {
		if unwanted(c) {
			c.Conn.Close()
			delete(l.connections, c)
		}
	}
}
