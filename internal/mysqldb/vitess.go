package mysqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
)

// onlyOnVitess tells Vitess from MySQL. A version would not, since an operator can set it.
const onlyOnVitess = "SHOW VITESS_TARGET"

func meansVitess(outcome error) (bool, error) {
	if is(outcome, syntaxError) {
		return false, nil
	}
	return outcome == nil, outcome
}

// IsVitess asks the server.
func IsVitess(ctx context.Context, db *sql.DB) (bool, error) {
	_, err := db.ExecContext(ctx, onlyOnVitess)
	return meansVitess(err)
}

func (c *connector) identify(ctx context.Context, conn driverConn) error {
	if c.vitess.Load() != nil {
		return nil
	}
	_, err := conn.ExecContext(ctx, onlyOnVitess, nil)
	vitess, err := meansVitess(err)
	if err == nil {
		c.vitess.Store(&vitess)
	}
	return err
}

func (c *connector) onVitess() bool {
	vitess := c.vitess.Load()
	return vitess != nil && *vitess
}

// lockersConnector is for connections that take row locks. Vitess ignores wait_timeout,
// and by default would leave a stalled replica its locks for 30 s.
type lockersConnector struct{ *connector }

func (c lockersConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.connector.Connect(ctx)
	if err != nil || !c.onVitess() {
		return conn, err
	}
	if _, err := conn.(driverConn).ExecContext(ctx, "SET transaction_timeout = 4000", nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
