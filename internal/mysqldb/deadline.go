package mysqldb

import (
	"context"
	"database/sql/driver"
	"net"
	"time"
)

// deadlineOnly is a context that cannot be cancelled. For any other, the driver and database/sql wake goroutines
// of their own at each statement, which costs a lone buyer more than a round trip.
type deadlineOnly struct {
	context.Context
	deadline time.Time
}

func (c deadlineOnly) Deadline() (time.Time, bool) { return c.deadline, true }

// driverConn is all that database/sql asks of the driver's connections.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// boundedConn has its socket end a statement whose context is deadlineOnly. The driver then drops the connection.
type boundedConn struct {
	driverConn
	socket net.Conn
}

func (c boundedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	c.bound(ctx)
	return c.driverConn.ExecContext(ctx, query, args)
}

func (c boundedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	c.bound(ctx)
	return c.driverConn.QueryContext(ctx, query, args)
}

// IsValid is called when the connection goes back to its pool.
func (c boundedConn) IsValid() bool {
	c.bound(context.Background())
	return c.driverConn.IsValid()
}

func (c boundedConn) bound(ctx context.Context) {
	bounded, _ := ctx.(deadlineOnly)
	_ = c.socket.SetDeadline(bounded.deadline) // fails only if it is closed, which the statement then reports
}

type socketKey struct{}

// dial hands its socket to the *net.Conn in ctx.
func dial(ctx context.Context, network, addr string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, addr)
	*ctx.Value(socketKey{}).(*net.Conn) = socket
	return socket, err
}
