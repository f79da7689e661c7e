// Package mysqldb connects to MySQL or MariaDB with the settings that the promises depend on.
package mysqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/internal/tlsfiles"
)

// Config holds the flags for one database.
type Config struct {
	DSN            string `name:"mysql-dsn" required:"" placeholder:"DSN" help:"This service's own database, as user:password@tcp(host:3306)/database."`
	MaxConnections int    `name:"mysql-max-connections" default:"20" help:"Connections that one replica may hold."`
	TLSCA          string `name:"mysql-tls-ca" placeholder:"FILE" help:"Use TLS, and trust these authorities. For the system's, add tls=true to the DSN."`
}

// Open returns a pool that connects on first use.
func Open(config Config) (*sql.DB, error) {
	settings, err := config.settings()
	if err != nil {
		return nil, err
	}
	if config.MaxConnections < 2 {
		return nil, errors.New("--mysql-max-connections must be at least 2")
	}
	settings.ReadTimeout = cmp.Or(settings.ReadTimeout, 30*time.Second)
	settings.Params["innodb_lock_wait_timeout"] = "2"
	// A replica that stalls or is cut off inside a transaction would hold its row locks for
	// hours. MySQL drops it instead; the pool retires idle connections sooner than that.
	settings.Params["wait_timeout"] = "4"
	db, err := pool(settings)
	if err != nil {
		return nil, err
	}
	db.SetConnMaxIdleTime(time.Second)
	db.SetMaxOpenConns(config.MaxConnections)
	db.SetMaxIdleConns(config.MaxConnections)
	return db, nil
}

func (c Config) settings() (*mysql.Config, error) {
	settings, err := mysql.ParseDSN(c.DSN)
	if err != nil || settings.DBName == "" {
		// The driver's message can quote the password.
		return nil, errors.New("--mysql-dsn must look like user:password@tcp(host:3306)/database")
	}
	if c.TLSCA != "" {
		if settings.TLS, err = tlsfiles.Load(c.TLSCA, "", ""); err != nil {
			return nil, fmt.Errorf("--mysql-tls-ca: %w", err)
		}
	}
	settings.InterpolateParams = true // one round trip for each statement
	settings.ParseTime = true
	settings.Loc = time.UTC
	settings.ClientFoundRows = false
	settings.MultiStatements = false
	settings.RejectReadOnly = true // reconnect after a failover
	settings.Timeout = cmp.Or(settings.Timeout, 2*time.Second)
	settings.Logger = slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	if settings.Params == nil {
		settings.Params = map[string]string{}
	}
	settings.Params["time_zone"] = "'+00:00'"
	settings.Params["autocommit"] = "1"
	return settings, settings.Apply(mysql.Charset("utf8mb4", ""), mysql.TimeTruncate(time.Microsecond))
}

func pool(settings *mysql.Config) (*sql.DB, error) {
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, fmt.Errorf("--mysql-dsn: %w", err)
	}
	return sql.OpenDB(readCommitted{connector}), nil
}

// readCommitted sets the isolation level once per connection, in the one way
// that both MySQL and MariaDB accept. Each statement then sees all earlier commits.
type readCommitted struct{ driver.Connector }

func (c readCommitted) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
