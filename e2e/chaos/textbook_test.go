package chaos

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/e2e/chaos/internal/workload"
	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/testenv"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// The textbook takes a unit and then writes its order, with no ledger. A crash between the two loses the unit.
func TestTheCheckerCatchesTheTextbookLosingStock(t *testing.T) {
	t.Parallel()
	server, redis := testenv.MySQL(t), testenv.Redis(t)
	db := rig.NewDatabase(t, server, testenv.Orders)
	shared := []string{"--technique", "redsync", "--mysql-dsn", db.DSN(server.Addr()), "--redis-addrs", redis.Addr()}
	vouchers := startTextbook(t, "voucher", shared)
	orders := startTextbook(t, "order", append(shared, "--voucher-addrs", vouchers.Addr()))
	tr := &trial{TB: t, client: &workload.Client{
		Orders:   []orderv1.OrderServiceClient{orderv1.NewOrderServiceClient(workload.Dial(t, orders.Addr()))},
		Vouchers: []voucherv1.VoucherServiceClient{voucherv1.NewVoucherServiceClient(workload.Dial(t, vouchers.Addr()))},
	}}
	sale := tr.newSale(2, 0)
	tr.succeed(workload.Purchase(sale, "ann"))
	require.NotContains(t, brokenByTextbook(tr, db), checker.NoLostStock)

	// A lock on every gap of the table holds Bob's INSERT back.
	gaps, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = gaps.ExecContext(t.Context(), "SELECT * FROM orders FORCE INDEX (PRIMARY) FOR UPDATE")
	require.NoError(t, err)
	bob := make(chan checker.Call, 1)
	go func() { bob <- tr.do(workload.Purchase(sale, "bob")) }()
	insert := tr.awaitStatement(db, "INSERT INTO orders%")
	orders.Kill()
	_, _ = db.ExecContext(t.Context(), fmt.Sprint("KILL ", insert)) // fails if MySQL has noticed the crash
	require.True(t, (<-bob).Outcome.Open())
	require.NoError(t, gaps.Rollback())

	assert.Contains(t, brokenByTextbook(tr, db), checker.NoLostStock)
}

func startTextbook(t *testing.T, service string, args []string) *process.Server {
	port, err := process.FreePort()
	require.NoError(t, err)
	server, err := process.StartServer(t.Context(), process.Config{
		Path: filepath.Join(testenv.BinDir(t), "seckillctl"),
		Args: append([]string{"textbook", service, "--port", fmt.Sprint(port)}, args...),
		Log:  filepath.Join(t.TempDir(), service+".log"),
	}, port, func(ctx context.Context) error { return rig.Probe(ctx, process.Addr(port), "") })
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

func brokenByTextbook(tr *trial, db *rig.Database) (promises []checker.Promise) {
	v := &checker.Voucher{Limit: 1}
	require.NoError(tr,
		db.QueryRowContext(tr.Context(),
			"SELECT id, total_stock, total_stock, stock FROM vouchers").Scan(&v.ID, &v.Initial, &v.Total, &v.Remaining))
	rows, err := db.QueryContext(tr.Context(), "SELECT id, user_id, request_id FROM orders")
	require.NoError(tr, err)
	defer rows.Close()
	for rows.Next() {
		var o checker.Order
		require.NoError(tr, rows.Scan(&o.ID, &o.User, &o.Request))
		v.Orders = append(v.Orders, o)
	}
	require.NoError(tr, rows.Err())
	for _, violation := range checker.Check(tr.client.History(), checker.State{Vouchers: []*checker.Voucher{v}}) {
		promises = append(promises, violation.Promise)
	}
	return promises
}
