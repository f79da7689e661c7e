// Package group runs three members of MySQL Group Replication behind HAProxy, from the files in deploy/failover.
// It needs root, and a process that has a network namespace to itself.
package group

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/testenv"
)

const size = 3

// Group is a running group. It ends with its test.
type Group struct {
	Members []*Member

	addr, password string
}

// Start follows the guide's steps from one server to three. data is that server's directory, and it must be stopped.
func Start(t testing.TB, data string) *Group {
	port, err := process.FreePort()
	require.NoError(t, err)
	g := &Group{addr: process.Addr(port), password: rand.Text()}
	files := g.fillIn(t)
	for number := 1; number <= size; number++ {
		g.Members = append(g.Members, newMember(t, number, filepath.Join(files, "group.cnf"), g.admin("")))
	}

	first, others := g.Members[0], g.Members[1:]
	require.NoError(t, os.CopyFS(first.data(), os.DirFS(data)))
	first.start(t, "--group-replication-start-on-boot=OFF", "--init-file="+filepath.Join(files, "accounts.sql"))
	first.server.Stop()
	for _, m := range others {
		require.NoError(t, os.CopyFS(m.data(), os.DirFS(first.data())))
		require.NoError(t, os.Remove(filepath.Join(m.data(), "auto.cnf")))
	}
	first.start(t, "--group-replication-bootstrap-group=ON")
	testenv.Await(t, "a group of one", func() bool { return first.view(t.Context()).online == 1 })
	_, err = first.admin.ExecContext(t.Context(), "SET GLOBAL group_replication_bootstrap_group = OFF")
	require.NoError(t, err)
	for _, m := range others {
		m.start(t)
	}
	g.AwaitWhole(t)
	g.startProxy(t, files)
	return g
}

// fillIn returns a copy of the deployment's files, with passwords and an account for the test.
func (g *Group) fillIn(t testing.TB) (dir string) {
	dir = filepath.Join(t.TempDir(), "failover")
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Checkout(t), "deploy", "failover"))))
	accounts, err := os.ReadFile(filepath.Join(dir, "accounts.sql"))
	require.NoError(t, err)
	const admin = "CREATE USER admin IDENTIFIED BY $ADMIN_PASSWORD;\nGRANT ALL ON *.* TO admin WITH GRANT OPTION;\n"
	for name, text := range map[string]string{
		"accounts.sql": os.Expand(string(accounts)+admin, func(string) string { return "'" + g.password + "'" }),
		"check.cnf":    "[client]\npassword=" + g.password,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func (g *Group) startProxy(t testing.TB, files string) {
	env, log := append(os.Environ(), "LISTEN="+g.addr), filepath.Join(files, "haproxy.log")
	for _, m := range g.Members {
		env = append(env, fmt.Sprintf("MEMBER_%d=%s", m.number, m.Addr()))
	}
	proxy, err := process.Start(process.Config{Path: "haproxy", Args: []string{"-f", "haproxy.cfg"}, Env: env, Dir: files, Log: log})
	require.NoError(t, err)
	t.Cleanup(func() {
		proxy.Kill()
		if t.Failed() {
			t.Logf("the log of HAProxy ends with:\n%s", endOf(log))
		}
	})
	// HAProxy takes every member for the primary until it has checked them.
	testenv.Await(t, "the proxy's first checks", func() bool { return strings.Count(endOf(log), "is DOWN") >= size-1 })
}

// Addr is the proxy's.
func (g *Group) Addr() string { return g.addr }

// DSN reaches a database through the proxy, with every privilege.
func (g *Group) DSN(database string) string { return g.admin(database).FormatDSN() }

func (g *Group) admin(database string) *mysql.Config {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Net, config.Addr, config.DBName = "admin", g.password, "tcp", g.addr, database
	return config
}

// AwaitWhole returns the primary once all three members are online and agree on it.
func (g *Group) AwaitWhole(t testing.TB) (primary *Member) {
	var agreed view
	testenv.Await(t, "a whole group", func() bool {
		agreed = g.Members[0].view(t.Context())
		return agreed.online == size && !slices.ContainsFunc(g.Members, func(m *Member) bool { return m.view(t.Context()) != agreed })
	})
	return g.Members[slices.IndexFunc(g.Members, func(m *Member) bool { return Peers.ip(m.number) == agreed.primary })]
}

func endOf(log string) string {
	text, _ := os.ReadFile(log)
	return string(text[max(0, len(text)-4000):])
}
