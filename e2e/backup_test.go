package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestBackupAndRestoreByTheDocumentedCommands(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"mysqldump", "mysql"} {
		_, err := exec.LookPath(program)
		require.NoError(t, err, "this test needs MySQL's client programs on PATH")
	}
	dir := t.TempDir()
	original := newSite(t, dir)
	original.run(t, "mysql --defaults-file=admin.cnf", documented(t, "backup", "sql", "CREATE USER seckill_backup"))
	original.saveLogin(t, "backup.cnf", "seckill_backup", "choose-a-password")

	s := original.serve(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{Title: "火锅 🍲", TotalStock: 1_000_000})
	kept := must(s.Backend.Pay(t.Context(), must(s.Backend.Place(t.Context(), id, "张三\x00'", "click"))(t).GetId(), "payment"))(t)
	stop := inBackground(t, 4, func() { assert.NoError(t, failure(s.Backend.Place(t.Context(), id, harness.Unique("user"), "click"))) })
	testenv.Await(t, "the sale is under way", func() bool { return harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM orders") > 20 })
	original.run(t, documented(t, "backup", "sh", "mysqldump "), "")
	stop()
	lost := s.Buy(t, id)
	_, cursor := s.AwaitEvents(t, 1, &orderv1.ListOrderEventsRequest{OrderId: lost.GetId()})
	harness.Exec(t, s.OrderDB, "CREATE TABLE of_a_later_release (id INT PRIMARY KEY)")
	s.Stop()

	restore := func(t *testing.T, target site) {
		target.run(t, documented(t, "backup", "sh", "mysql "), "")
		target.run(t, "mysql --defaults-file=admin.cnf", documented(t, "backup", "sql", "UPDATE seckill_orders.feed"))
		s := target.serve(t)
		s.AwaitCleanAudit(t, id)
		assert.Equal(t, "火锅 🍲", s.Voucher(t, id).GetTitle())
		harness.RequireSame(t, kept, must(s.Backend.Place(t.Context(), id, kept.GetUserId(), "click"))(t))
		harness.RequireReason(t, reason.NotFound, failure(s.Backend.Get(t.Context(), lost.GetId())))
		assert.Zero(t,
			harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM information_schema.tables WHERE table_name = 'of_a_later_release'"))

		must(s.Backend.RedeemOrder(t.Context(), &orderv1.RedeemOrderRequest{RedeemCode: kept.GetRedeemCode(), RequestId: "till"}))(t)
		s.Buy(t, id)
		s.AwaitCleanAudit(t, id)
		s.AwaitTrueStats(t, id)
		assert.ErrorContains(t,
			failure(s.Viewer.ListOrderEvents(t.Context(), &orderv1.ListOrderEventsRequest{Cursor: cursor})), "before it was restored")
	}
	t.Run("on the same server", func(t *testing.T) { restore(t, original) })
	t.Run("on a new server", func(t *testing.T) { restore(t, newSite(t, dir)) })
}

// documented returns the code block of a guide that begins so.
func documented(t *testing.T, name, language, beginning string) string {
	guide := string(must(os.ReadFile("../docs/guides/" + name + ".md"))(t))
	block := regexp.MustCompile("(?ms)^```" + language + "\n(" + beginning + ".*?)^```").FindStringSubmatch(guide)
	require.NotNil(t, block, "no block begins with %q", beginning)
	return block[1]
}

// site is a MySQL with GTIDs and the accounts of databases.sql, and the directory where its operator works.
type site struct{ addr, dir string }

// newSite points dir's admin.cnf at the new server.
func newSite(t *testing.T, dir string) site {
	gtids := []string{"--loose-gtid-mode=ON", "--loose-enforce-gtid-consistency=ON"} // MariaDB has neither.
	server := must(mysqlserver.Start(t.Context(), mysqlserver.Config{Dir: t.TempDir(), Args: gtids}))(t)
	t.Cleanup(server.Kill)
	admin := must(mysql.ParseDSN(server.DSN("")))(t)
	s := site{addr: admin.Addr, dir: dir}
	s.saveLogin(t, "admin.cnf", admin.User, admin.Passwd)
	s.run(t, "mysql --defaults-file=admin.cnf", string(must(os.ReadFile("../deploy/kubernetes/try-out/databases.sql"))(t)))
	return s
}

func (s site) saveLogin(t *testing.T, file, user, password string) {
	host, port, err := net.SplitHostPort(s.addr)
	require.NoError(t, err)
	// The private server has no TLS, so the password travels under its public key.
	options := fmt.Sprintf("[client]\nhost=%s\nport=%s\nuser=%s\npassword=%s\nloose-get-server-public-key\n", host, port, user, password)
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, file), []byte(options), 0o600))
}

func (s site) run(t *testing.T, command, input string) {
	t.Helper()
	require.Regexp(t, `^\w+ --defaults-file=`, command, "without it the command would reach the machine's own MySQL")
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-uc", "exec "+command)
	shell.Dir, shell.Stdin = s.dir, strings.NewReader(input)
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir} // ~/.mylogin.cnf would override the file.
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s\n%s", command, output)
	require.NotRegexp(t, "(?i)error", string(output), "mysqldump exits with 0 after some errors")
}

// serve starts the services under their own accounts.
func (s site) serve(t *testing.T) *harness.Stack {
	return harness.Start(t, stack.Config{
		VoucherDSN: "voucher_svc:try-out@tcp(" + s.addr + ")/seckill_vouchers",
		OrderDSN:   "order_svc:try-out@tcp(" + s.addr + ")/seckill_orders",
	})
}
