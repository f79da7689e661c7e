//go:build upgrade

package upgrade

import (
	"cmp"
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// up runs `seckillctl up` until the test ends, and returns a client with the admin's key.
func up(t *testing.T, binDir, dir string) (*process.Process, stack.Info, harness.Client) {
	command := must(process.Start(process.Config{
		Path: filepath.Join(binDir, "seckillctl"), Args: []string{"up", "--sample", "--free-ports", "--dir", dir},
		Log: filepath.Join(t.TempDir(), "log"),
	}))(t)
	t.Cleanup(command.Stop)
	var info stack.Info
	testenv.Await(t, "the stack is up", func() bool {
		var err error
		info, err = stack.Read(dir)
		return err == nil && syscall.Kill(info.Pids["mysql"], 0) == nil
	})
	orders := must(client.Dial(client.Config{Addrs: info.OrderAddrs}))(t)
	vouchers := must(client.Dial(client.Config{Addrs: info.VoucherAddrs}))(t)
	admin := harness.NewClient([]*grpc.ClientConn{orders}, []*grpc.ClientConn{vouchers}).As(info.Keys.Admin)
	t.Cleanup(admin.Close)
	return command, info, admin
}

func TestUpGoesOnWithASaleThatTheReleaseWasKilledIn(t *testing.T) {
	t.Parallel()
	const stock = 3000
	dir, ctx := t.TempDir(), t.Context()
	command, info, admin := up(t, *schema2, dir)
	id := must(admin.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{
		Voucher: &voucherv1.Voucher{Title: "Lunch", TotalStock: stock, EndTime: harness.In(time.Hour)},
	}))(t).GetVoucher().GetId()
	told := make([]int64, stock)
	harness.Crowd(stock/2, 100, func(i int) error {
		if i == stock/3 {
			command.Kill() // and its processes end with it
		}
		o, err := admin.Place(ctx, id, fmt.Sprint("user-", i), "click")
		told[i] = o.GetId()
		return err
	})
	testenv.Await(t, "MySQL has ended", func() bool { return syscall.Kill(info.Pids["mysql"], 0) != nil })

	_, _, admin = up(t, testenv.BinDir(t), dir)

	assert.Equal(t, map[reason.Reason]int{harness.OK: stock}, harness.Crowd(stock, 100, func(i int) error {
		o, err := admin.Retrying().Place(ctx, id, fmt.Sprint("user-", i), "click")
		assert.Equal(t, cmp.Or(told[i], o.GetId()), o.GetId())
		return err
	}))
	audit := must(admin.AuditVoucher(ctx, &orderv1.AuditVoucherRequest{VoucherId: id}))(t).GetAudit()
	assert.Equal(t, []any{true, int64(stock), int64(0)}, []any{audit.GetConsistent(), audit.GetLiveOrders(), audit.GetRemainingStock()})
}
