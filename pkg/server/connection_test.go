package server

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
)

func TestAConnectionInUseIsNotClogged(t *testing.T) {
	c := &connection{accepted: time.Now().Add(-time.Hour)}
	c.dropped.Store(2)
	c.streams.Store(2)
	assert.False(t, c.clogged(), "half of its streams are read")

	c.streams.Store(1)
	assert.True(t, c.clogged())

	c.calls.Add(1)
	assert.False(t, c.clogged(), "a call is in progress")

	c.endCall(c.accepted.Add(time.Minute))
	assert.Equal(t, time.Minute, c.idle(c.accepted.Add(2*time.Minute)))
}

// from is a connection that has only an address.
type from struct {
	net.Conn
	host string
}

func (f from) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(f.host)} }

func TestACrowdThatKeepsDialingIsRefusedButTheShopIsNot(t *testing.T) {
	l, err := listen("127.0.0.1:0", 1)
	require.NoError(t, err)
	defer l.Close()
	l.crowdPace = rate.NewLimiter(0, 1)
	arrive := func(host string) (newcomer, surplus *connection) {
		newcomer = &connection{Conn: from{host: host}, listener: l, accepted: time.Now().Add(-time.Second)}
		surplus = l.add(newcomer)
		l.remove(surplus)
		return newcomer, surplus
	}
	shop, _ := arrive("127.0.0.1")
	shop.markAsShops()

	first, surplus := arrive("127.0.0.2")
	assert.Same(t, shop, surplus, "there is no other to close")
	second, surplus := arrive("127.0.0.3")
	assert.Same(t, second, surplus)
	_, surplus = arrive("127.0.0.1")
	assert.Same(t, first, surplus)
}
