package mysqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/time/rate"
)

// handshakePatience only keeps sockets to a peer that will never answer from piling up.
const handshakePatience = time.Hour

var errNoHandshake = errors.New("MySQL is not answering new connections")

// connector never hangs up in mid-handshake. MySQL counts those, and after
// max_connect_errors in a row it refuses the host until an operator steps in.
type connector struct {
	driver.Connector
	timeout time.Duration
	stalled atomic.Bool          // a handshake is overdue, and none has ended since
	probes  *rate.Limiter        // of new handshakes while stalled
	vitess  atomic.Pointer[bool] // nil until the first handshake
}

func newConnector(settings *mysql.Config) (*connector, error) {
	settings.DialFunc = dial
	plain, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, fmt.Errorf("--mysql-dsn: %w", err)
	}
	return &connector{Connector: plain, timeout: settings.Timeout, probes: rate.NewLimiter(1, 1)}, nil
}

// Connect may leave before the handshake ends. The connection is then closed properly.
func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	if c.stalled.Load() && !c.probes.Allow() {
		return nil, errNoHandshake
	}
	type outcome struct {
		conn driver.Conn
		err  error
	}
	waiting, leave := context.WithTimeoutCause(ctx, 2*c.timeout, errNoHandshake) // to dial, and as long again
	defer leave()
	outcomes := make(chan outcome)
	go func() {
		overdue := time.AfterFunc(c.timeout, func() { c.stalled.Store(true) })
		conn, err := c.handshake()
		overdue.Stop()
		c.stalled.Store(false)
		select {
		case outcomes <- outcome{conn, err}:
		case <-waiting.Done():
			if err == nil {
				conn.Close()
			}
		}
	}()
	select {
	case o := <-outcomes:
		return o.conn, o.err
	case <-waiting.Done():
		return nil, context.Cause(waiting)
	}
}

// handshake sets the isolation level in the one way that both MySQL and
// MariaDB accept. Each statement then sees all earlier commits.
func (c *connector) handshake() (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), handshakePatience)
	defer cancel()
	var socket net.Conn
	conn, err := c.Connector.Connect(context.WithValue(ctx, socketKey{}, &socket))
	if err != nil {
		return nil, err
	}
	bounded := boundedConn{conn.(driverConn), socket}
	if _, err = bounded.ExecContext(ctx, readCommitted, nil); err == nil {
		err = c.identify(ctx, bounded)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return bounded, nil
}
