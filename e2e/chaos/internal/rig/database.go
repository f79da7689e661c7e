package rig

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/testenv"
)

// MySQL is a server, or a proxy in front of several. Its DSNs have every privilege.
type MySQL interface {
	Addr() string
	DSN(database string) string
}

// Database is one service's database. Its pool goes straight to the server, past every link.
type Database struct {
	*sql.DB
	// Admin is a pool of the MySQL behind it, with every privilege and no default database.
	Admin *sql.DB
	// Home is its name there, and Shards are the databases that have its vouchers' tables: without Vitess, Home again.
	Home   string
	Shards []string
	// DSN names it as reached through a proxy of Addr.
	DSN  func(addr string) string
	Addr string
}

// NewDatabase also makes an account that is no more than the database's owner, and so obeys read_only.
func NewDatabase(t testing.TB, server MySQL, keyspace testenv.Keyspace) *Database {
	d := &Database{Admin: open(t, server.DSN(""))}
	statements := []string{"SET GLOBAL log_bin_trust_function_creators = ON"} // for the checker's triggers
	if testenv.OnShards() {
		v := testenv.StartVitess(t, server.(*mysqlserver.Server), keyspace)
		d.Home, d.Shards, d.DSN, d.Addr = v.Home, v.Shards, v.DSNAt, v.Addr()
	} else {
		name, password := "rig_"+strings.ToLower(rand.Text()[:12]), rand.Text()
		d.Home, d.Shards, d.Addr = name, []string{name}, server.Addr()
		d.DSN = func(addr string) string { return fmt.Sprintf("%[1]s:%[2]s@tcp(%[3]s)/%[1]s", name, password, addr) }
		statements = append(statements, "CREATE DATABASE "+name+" CHARACTER SET utf8mb4",
			fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", name, password), fmt.Sprintf("GRANT ALL ON %[1]s.* TO %[1]s", name))
	}
	for _, statement := range statements {
		_, err := d.Admin.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	d.DB = open(t, d.DSN(d.Addr))
	return d
}

func open(t testing.TB, dsn string) *sql.DB {
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	config.ParseTime, config.InterpolateParams, config.Logger = true, true, &mysql.NopLogger{}
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	connector, err := mysql.NewConnector(config)
	require.NoError(t, err)
	db := sql.OpenDB(connector)
	t.Cleanup(func() { db.Close() })
	return db
}

// LockVoucher holds a voucher's row until the transaction ends.
func (r *Rig) LockVoucher(ctx context.Context, id int64) (*sql.Tx, error) {
	tx, err := r.VoucherDB.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	_, err = tx.ExecContext(ctx, "SELECT id FROM vouchers WHERE id = ? FOR UPDATE", id)
	return tx, err
}

// Deadlock stops a voucher's ledger from growing, and lets meanwhile start purchases, which take the
// voucher's row and get stuck. Then it asks for that row. InnoDB rolls back the side that has written less.
func (r *Rig) Deadlock(ctx context.Context, id int64, meanwhile func()) error {
	if _, err := r.VoucherDB.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS ballast (n INT)"); err != nil {
		return err
	}
	tx, err := r.VoucherDB.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // the locks end either way
	if _, err := tx.ExecContext(ctx, "INSERT INTO ballast VALUES (0)"+strings.Repeat(", (0)", 2000)); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx,
		"SELECT seq FROM ledger FORCE INDEX (PRIMARY) WHERE voucher_id = ? AND seq > 1000000000 FOR UPDATE",
		id); err != nil {
		return err
	}
	meanwhile()
	_, err = tx.ExecContext(ctx, "SELECT id FROM vouchers WHERE id = ? FOR UPDATE", id)
	return err
}
