package group

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/testenv"
)

// Member is one MySQL server on a host of its own.
type Member struct {
	host
	dir    string
	args   []string
	admin  *sql.DB
	server *process.Process
}

func newMember(t testing.TB, number int, settings string, admin *mysql.Config) *Member {
	mysqld, err := process.FindServer("mysqld")
	require.NoError(t, err)
	m := &Member{host: newHost(t, number), dir: t.TempDir()}
	peer := func(number int) string { return net.JoinHostPort(Peers.ip(number), "33061") }
	m.args = append(m.entry(), mysqld, "--defaults-file="+settings,
		// The guide's four lines.
		fmt.Sprint("--server-id=", number),
		"--report-host="+Peers.ip(number),
		"--group-replication-local-address="+peer(number),
		fmt.Sprintf("--group-replication-group-seeds=%s,%s,%s", peer(1), peer(2), peer(3)),
		// As for any private server.
		"--datadir="+m.data(), "--user=root", "--tmpdir=.", "--socket=", "--mysqlx=OFF", "--skip-name-resolve",
		"--max-connections=1000", "--innodb-buffer-pool-size=512M")
	admin.Addr, admin.Logger = m.Addr(), &mysql.NopLogger{}
	connector, err := mysql.NewConnector(admin)
	require.NoError(t, err)
	m.admin = sql.OpenDB(connector)
	t.Cleanup(func() {
		m.admin.Close()
		if m.server != nil {
			m.server.Kill()
		}
		if t.Failed() {
			t.Logf("the log of member %d ends with:\n%s", number, endOf(m.log()))
		}
	})
	return m
}

func (m *Member) data() string { return filepath.Join(m.dir, "data") }
func (m *Member) log() string  { return filepath.Join(m.dir, "mysqld.log") }

// Addr reaches the member without the proxy.
func (m *Member) Addr() string { return net.JoinHostPort(Clients.ip(m.number), "3306") }

func (m *Member) start(t testing.TB, args ...string) {
	var err error
	m.server, err = process.Start(process.Config{Path: "nsenter", Args: slices.Concat(m.args, args), Log: m.log()})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	require.NoError(t, m.server.Await(ctx, m.admin.PingContext))
}

// Kill ends the server as a crash would. mend starts it again.
func (m *Member) Kill(t testing.TB) (mend func()) {
	m.server.Kill()
	return func() { m.start(t) }
}

// Stall suspends the server until mend is called.
func (m *Member) Stall(t testing.TB) (mend func()) {
	require.NoError(t, m.server.Signal(syscall.SIGSTOP))
	return func() { require.NoError(t, m.server.Signal(syscall.SIGCONT)) }
}

// view is what one member believes of the group. It is empty if the member does not answer.
type view struct {
	online  int
	primary string // its address among the peers
}

func (m *Member) view(ctx context.Context) (v view) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = m.admin.QueryRowContext(ctx, `SELECT COUNT(*), MAX(IF(member_role = 'PRIMARY', member_host, ''))
		FROM performance_schema.replication_group_members WHERE member_state = 'ONLINE'`).Scan(&v.online, &v.primary)
	return v
}
