// Package mysqlserver runs a private MySQL or MariaDB server on loopback.
package mysqlserver

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/internal/local/process"
)

const account = "seckill"

// Config describes a server.
type Config struct {
	Dir  string   // holds the data and mysqld.log; made if missing, reused if not
	Port int      // 0 picks a free one
	Args []string // more server options; they override the defaults
}

// Server is a running MySQL, with the server's default durability.
type Server struct {
	*process.Server
	port     int
	password string
}

// Start runs a server and waits until it answers. ctx bounds only the start.
func Start(ctx context.Context, cfg Config) (*Server, error) {
	program, err := findProgram(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(cfg.Dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if cfg.Port == 0 {
		if cfg.Port, err = process.FreePort(); err != nil {
			return nil, err
		}
	}
	data, log := filepath.Join(dir, "data"), filepath.Join(dir, "mysqld.log")
	if err := program.initialize(ctx, data, log); err != nil {
		return nil, fmt.Errorf("initialise MySQL's data directory: %w", program.explain(err))
	}

	s := &Server{port: cfg.Port, password: rand.Text()}
	initFile := filepath.Join(dir, "account.sql")
	if err := os.WriteFile(initFile, []byte(s.accountSQL()), 0o600); err != nil {
		return nil, err
	}
	args := slices.Concat(program.commonArgs(), program.serverArgs(), []string{
		"--datadir=" + data,
		"--init-file=" + initFile,
		"--pid-file=mysqld.pid",
		"--bind-address=127.0.0.1",
		"--port=" + strconv.Itoa(cfg.Port),
		// With no socket and no host names nobody can be root@localhost, who
		// has no password, and Dir is free of the length limit on socket paths.
		"--socket=",
		"--skip-name-resolve",
		"--max-connections=1000",
		"--innodb-buffer-pool-size=512M",
	}, cfg.Args)
	s.Server, err = process.StartServer(ctx, process.Config{Path: program.path, Args: args, Log: log}, cfg.Port, s.ping)
	if err != nil {
		return nil, program.explain(err)
	}
	return s, nil
}

// accountSQL runs at every start, before the server accepts connections.
func (s *Server) accountSQL() string {
	return fmt.Sprintf(`DROP USER IF EXISTS 'root'@'127.0.0.1', 'root'@'::1', %[1]s;
CREATE USER %[1]s IDENTIFIED BY '%[2]s';
GRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;
`, "'"+account+"'@'127.0.0.1'", s.password)
}

// DSN returns the data source name of a database, or of the server if database
// is empty. The account has every privilege, and a new password with each Start.
func (s *Server) DSN(database string) string { return s.driverConfig(database).FormatDSN() }

func (s *Server) driverConfig(database string) *mysql.Config {
	cfg := mysql.NewConfig()
	cfg.User, cfg.Passwd = account, s.password
	cfg.Net, cfg.Addr = "tcp", process.Addr(s.port)
	cfg.DBName = database
	cfg.Logger = &mysql.NopLogger{} // A starting server drops connections, which is no news.
	return cfg
}

// CreateDatabase creates a database unless it exists. The name is an SQL
// identifier from the program, never a user's text.
func (s *Server) CreateDatabase(ctx context.Context, name string) error {
	return s.exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+name+"` CHARACTER SET utf8mb4")
}

func (s *Server) ping(ctx context.Context) error { return s.exec(ctx, "DO 1") }

func (s *Server) exec(ctx context.Context, statement string) error {
	connector, err := mysql.NewConnector(s.driverConfig(""))
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	_, err = db.ExecContext(ctx, statement)
	return err
}
