// Package mysqldb connects to MySQL or MariaDB with the settings that the promises
// depend on, and bounds every statement in time.
//
// Three rules keep readers from stopping a sale:
//
//   - Each kind of work has connections of its own: the sale (purchases, payments and other changes), the jobs, and
//     readers. Lists and audits may use only half of the readers' connections. While a sale runs, they also pause for
//     three quarters of the time, since they would otherwise take MySQL's processors.
//   - Every statement is bounded. It ends with its caller's deadline, or after 3 s. A caller who hangs up does not
//     free the connection: the statement counts against its pool until MySQL has ended it.
//   - One statement of a list reads at most 5,000 index entries. If an index narrows the filter to fewer, the list
//     sorts those. Otherwise it walks back in time, 5,000 at a time, until the page is full or the deadline passes. So
//     purchases need not maintain an index for each filter.
package mysqldb

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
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
	TLSAnyName     bool   `name:"mysql-tls-any-name" help:"Accept a certificate from --mysql-tls-ca whatever host it names. Those that MySQL generates name none."`
}

// Open returns one undivided pool, which connects on first use. A service wants [OpenPools].
func Open(config Config) (*sql.DB, error) {
	connector, err := config.servingConnector()
	if err != nil {
		return nil, err
	}
	return open(connector, config.MaxConnections), nil
}

// OpenForMigration returns a pool that is free of the serving pools' limits on time.
func OpenForMigration(config Config) (*sql.DB, error) {
	settings, err := config.settings()
	if err != nil {
		return nil, err
	}
	// Every statement on a table queues behind an ALTER that waits for it. This is the shortest wait there is.
	settings.Params["lock_wait_timeout"] = "1"
	connector, err := newConnector(settings)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func open(connector driver.Connector, connections int) *sql.DB {
	db := sql.OpenDB(connector)
	db.SetConnMaxIdleTime(time.Second)
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

func (c Config) servingConnector() (*connector, error) {
	settings, err := c.settings()
	if err != nil {
		return nil, err
	}
	settings.Params["innodb_lock_wait_timeout"] = "2"
	settings.Params["lock_wait_timeout"] = "2"
	// A replica that stalls or is cut off inside a transaction would hold its row locks for
	// hours. MySQL drops it instead; the pool retires idle connections sooner than that.
	settings.Params["wait_timeout"] = "4"
	return newConnector(settings)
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
	if c.TLSAnyName {
		if c.TLSCA == "" {
			return nil, errors.New("--mysql-tls-any-name needs --mysql-tls-ca")
		}
		verifyAuthorityAlone(settings.TLS)
	}
	settings.InterpolateParams = true // one round trip for each statement
	settings.ParseTime = true
	settings.Loc = time.UTC
	settings.ClientFoundRows = false
	settings.MultiStatements = false
	settings.RejectReadOnly = false                    // it would hide the cause; Pool reconnects by itself
	settings.ReadTimeout, settings.WriteTimeout = 0, 0 // they would replace each statement's own deadline
	settings.Timeout = cmp.Or(settings.Timeout, 2*time.Second)
	settings.Logger = slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	if settings.Params == nil {
		settings.Params = map[string]string{}
	}
	settings.Params["time_zone"] = "'+00:00'"
	settings.Params["autocommit"] = "1"
	return settings, settings.Apply(mysql.Charset("utf8mb4", ""), mysql.TimeTruncate(time.Microsecond))
}

// verifyAuthorityAlone is what MySQL's own client calls VERIFY_CA.
func verifyAuthorityAlone(config *tls.Config) {
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, intermediate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
