package webhook

import (
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

// droppable is a connection that can fall silent without being closed, as when a NAT forgets it.
type droppable struct {
	net.Conn
	dropped atomic.Bool
}

func (c *droppable) Write(data []byte) (int, error) {
	if c.dropped.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func TestAnHTTP2ConnectionThatFallsSilentIsDialledAgain(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		assert.Equal(t, 2, request.ProtoMajor)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	address, err := url.Parse(server.URL)
	require.NoError(t, err)

	endpoint := newEndpoint("shop", address, nil, 250*time.Millisecond)
	transport := endpoint.client.Transport.(*http.Transport)
	transport.TLSClientConfig.RootCAs = x509.NewCertPool()
	transport.TLSClientConfig.RootCAs.AddCert(server.Certificate())
	var latest atomic.Pointer[droppable]
	transport.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		dialled := &droppable{Conn: conn}
		latest.Store(dialled)
		return dialled, err
	}
	delivers := func() bool { return endpoint.send(t.Context(), Message{ID: "1-1"}).accepted }
	testenv.Await(t, "a first delivery", delivers)

	latest.Load().dropped.Store(true)

	testenv.Await(t, "a delivery on a new connection", delivers)
}
