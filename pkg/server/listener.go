package server

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

const (
	// A client whose connection is closed dials again at once, and so displaces another.
	// Only a refusal makes it back off.
	displacementsPerSecond = 256
	maxShopHosts           = 1024
)

// listener keeps the number of its connections within a limit.
type listener struct {
	net.Listener
	limit int
	logs  rate.Sometimes
	// The hosts that have called with one of the shop's keys are paced apart, so that a crowd cannot shut them out.
	shopHosts           *lru.Cache[netip.Addr, struct{}]
	shopPace, crowdPace *rate.Limiter

	mu          sync.Mutex
	connections map[*connection]struct{}
}

func listen(addr string, limit int) (*listener, error) {
	tcp, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	shopHosts, _ := lru.New[netip.Addr, struct{}](maxShopHosts) // fails only for a size below 1
	return &listener{
		Listener:    tcp,
		limit:       limit,
		logs:        rate.Sometimes{Interval: time.Minute},
		shopHosts:   shopHosts,
		shopPace:    rate.NewLimiter(displacementsPerSecond, displacementsPerSecond),
		crowdPace:   rate.NewLimiter(displacementsPerSecond, displacementsPerSecond),
		connections: map[*connection]struct{}{},
	}, nil
}

// Accept returns the next connection that there is room for.
func (l *listener) Accept() (net.Conn, error) {
	for {
		tcp, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		newcomer := &connection{Conn: tcp, listener: l, accepted: time.Now()}
		surplus := l.add(newcomer)
		if surplus != nil {
			surplus.Close()
			l.logs.Do(func() {
				slog.Warn("too many connections: closing some", "addr", l.Addr().String(), "limit", l.limit)
			})
		}
		if surplus != newcomer {
			return newcomer, nil
		}
	}
}

// add returns the connection that must go, which may be the newcomer, or nil if there is room.
func (l *listener) add(newcomer *connection) (surplus *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connections[newcomer] = struct{}{}
	if len(l.connections) <= l.limit {
		return nil
	}
	pace := l.crowdPace
	if l.shopHosts.Contains(newcomer.host()) {
		pace = l.shopPace
	}
	if !pace.Allow() {
		return newcomer
	}
	return cmp.Or(l.idlest(false, newcomer), l.idlest(true, newcomer), newcomer)
}

// idlest looks among the shop's connections or the crowd's. It returns nil if each has a call in progress.
func (l *listener) idlest(ofShop bool, newcomer *connection) (idlest *connection) {
	now, longest := time.Now(), time.Duration(0)
	for c := range l.connections {
		if idle := c.idle(now); idle > longest && c.ofShop.Load() == ofShop && c != newcomer {
			idlest, longest = c, idle
		}
	}
	return idlest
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
