package testenv

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/xslices"
)

var vtcomboFlag = flag.String("vtcombo", "", "Vitess's all-in-one server, to give each service two shards")

// OnShards reports whether the services' databases are on Vitess.
func OnShards() bool { return *vtcomboFlag != "" }

// Keyspace is a service's database, as deploy/shards names it.
type Keyspace string

// The two services' keyspaces.
const (
	Orders   Keyspace = "seckill_orders"
	Vouchers Keyspace = "seckill_vouchers"
)

// DatabaseFor is Database for a service, which may get shards.
func DatabaseFor(t testing.TB, keyspace Keyspace) string {
	t.Helper()
	if OnShards() {
		return StartVitess(t, MySQL(t), keyspace).DSN()
	}
	return Database(t)
}

// Behind returns DSNs that reach, past Vitess, each database in which DatabaseFor's DSN has its vouchers' rows.
func Behind(t testing.TB, dsn string) []string {
	t.Helper()
	if !OnShards() {
		return []string{dsn}
	}
	home, _, _ := strings.Cut(dsn, "@")
	return xslices.Map(shardsOf(home), MySQL(t).DSN)
}

func shardsOf(home string) []string { return []string{home + "_low", home + "_high"} }

// Vitess serves one service's two keyspaces, from the files in deploy/shards. It ends with its test.
type Vitess struct {
	*process.Server
	// Home and Shards are the databases in MySQL behind it.
	Home   string
	Shards []string
	// Counters is the URL of its statistics.
	Counters string

	keyspace Keyspace
}

// DSN reaches the service's tables.
func (v *Vitess) DSN() string { return v.DSNAt(v.Addr()) }

// DSNAt is DSN through a proxy.
func (v *Vitess) DSNAt(addr string) string {
	return fmt.Sprintf("%s@tcp(%s)/%s", v.Home, addr, v.keyspace)
}

// StartVitess keeps all its shards in one MySQL. It leaves out the routing rules of the tables that are named unrouted.
func StartVitess(t testing.TB, server *mysqlserver.Server, keyspace Keyspace, unrouted ...string) *Vitess {
	t.Helper()
	name := fmt.Sprint("vitess_", shared.databases.Add(1))
	v := &Vitess{Home: name, Shards: shardsOf(name), keyspace: keyspace}
	files := filepath.Join(Checkout(t), "deploy", "shards")
	port, adminPort := freePort(t), freePort(t)
	v.Counters = "http://" + process.Addr(adminPort) + "/debug/vars"

	command := slices.Concat([]string{
		*vtcomboFlag, "--json-topo=" + v.topology(t, files, unrouted), "--schema-dir=" + files,
		"--bind-address=127.0.0.1", fmt.Sprint("--port=", adminPort), "--tablet-hostname=127.0.0.1",
		"--mysql-server-bind-address=127.0.0.1", fmt.Sprint("--mysql-server-port=", port), "--mysql-auth-server-impl=none",
		"--tablet-types-to-wait=PRIMARY", "--health-check-interval=1s", "--log-level=warn",
	}, v.createDatabases(t, server), regexp.MustCompile(`(?m)^--.*`).FindAllString(readFile(t, files, "vttablet.flags"), -1))
	if os.Getuid() == 0 { // which Vitess refuses
		command = slices.Concat([]string{"unshare", "--map-user=65534"}, command)
	}
	db, err := sql.Open("mysql", v.DSNAt(process.Addr(port)))
	require.NoError(t, err)
	defer db.Close()
	v.Server, err = process.StartServer(context.Background(),
		process.Config{Path: command[0], Args: command[1:], Log: filepath.Join(shared.dir, name+".log")}, port,
		func(ctx context.Context) error {
			_, err := db.ExecContext(ctx, "SHOW TABLES")
			return err
		})
	require.NoError(t, err)
	t.Cleanup(v.Kill)
	return v
}

// createDatabases returns the flags that reach them. Queries get an account that obeys read_only.
func (v *Vitess) createDatabases(t testing.TB, server *mysqlserver.Server) []string {
	db, err := sql.Open("mysql", server.DSN("")+"?multiStatements=true")
	require.NoError(t, err)
	defer db.Close()
	admin, err := mysql.ParseDSN(server.DSN(""))
	require.NoError(t, err)
	script := fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%[2]s'; GRANT ALL ON _vt.* TO %[1]s;", v.Home, admin.Passwd)
	for _, name := range append([]string{v.Home}, v.Shards...) {
		script += fmt.Sprintf("CREATE DATABASE %[1]s; GRANT ALL ON %[1]s.* TO %[2]s;", name, v.Home)
	}
	_, err = db.ExecContext(context.Background(), script)
	require.NoError(t, err)
	flags := []string{"--db-host=127.0.0.1", fmt.Sprint("--db-port=", server.Port()), "--db-charset=utf8mb4"}
	for role, user := range map[string]string{"app": v.Home, "dba": admin.User, "allprivs": admin.User, "filtered": admin.User} {
		flags = append(flags, "--db-"+role+"-user="+user, "--db-"+role+"-password="+admin.Passwd)
	}
	return flags
}

// topology gives each shard a primary alone: to vtcombo, a count of 0 would mean its default.
func (v *Vitess) topology(t testing.TB, files string, unrouted []string) string {
	type rule struct {
		From string   `json:"from_table"`
		To   []string `json:"to_tables"`
	}
	var routing struct{ Rules []rule }
	require.NoError(t, json.Unmarshal([]byte(readFile(t, files, "routing-rules.json")), &routing))
	rules, err := json.Marshal(slices.DeleteFunc(routing.Rules, func(r rule) bool {
		table, ours := strings.CutPrefix(r.From, string(v.keyspace)+".")
		return !ours || slices.Contains(unrouted, table)
	}))
	require.NoError(t, err)
	return fmt.Sprintf(`{"cells": ["test"], "routing_rules": {"rules": %[5]s}, "keyspaces": [
		{"name": "%[1]s", "replica_count": 1, "rdonly_count": -1, "shards": [{"name": "0", "db_name_override": "%[2]s"}]},
		{"name": "%[1]s_shards", "replica_count": 1, "rdonly_count": -1, "shards": [
			{"name": "-80", "db_name_override": "%[3]s"}, {"name": "80-", "db_name_override": "%[4]s"}]}]}`,
		v.keyspace, v.Home, v.Shards[0], v.Shards[1], rules)
}

func freePort(t testing.TB) int {
	port, err := process.FreePort()
	require.NoError(t, err)
	return port
}

func readFile(t testing.TB, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}
