//go:build upgrade

package upgrade

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// BenchmarkAMillionOrders changes the format of ten sales. Of their orders 60% are paid, 20% redeemed, and the rest
// expired or unpaid.
func BenchmarkAMillionOrders(b *testing.B) {
	const sales, each = 10, 100_000
	old := harness.Start(b, stack.Config{BinDir: *schema2})
	var ids []int64
	for range sales {
		ids = append(ids, old.NewVoucher(b, &voucherv1.Voucher{TotalStock: each, PayValue: 799, Currency: "EUR"}))
	}
	old.Stop()
	for _, id := range ids {
		rows := fmt.Sprintf(`FROM (SELECT %[1]d AS sale, n, %[1]d * 1000000 + 2 * n + 1 AS id,
			LEFT(SHA2(%[1]d * 1000000 + n, 256), 32) AS name,
			ELT(1 + n %% 10, 1, 4, 3, 3, 2, 2, 2, 2, 2, 2) AS status, TIMESTAMP '2020-01-01 00:00:00' + INTERVAL n SECOND AS at
			FROM %[2]s) AS made ORDER BY n`, id, dbtest.Numbers)
		const entry = "voucher_id, seq, user_id, purchase_number, request_id, pay_value, currency, create_time, pay_deadline"
		const values = "sale, n, name, 1, REVERSE(name), 799, 'EUR', at, '2999-01-01'"
		harness.Exec(b, old.VoucherDB, "INSERT INTO ledger ("+entry+", order_id, restored) SELECT "+values+", id, status = 4 "+rows)
		harness.Exec(b, old.OrderDB, "INSERT INTO orders ("+entry+`, id, status, update_time, cancel_time, payment_ref, redeem_code,
			pay_time, use_time, redeem_request_id) SELECT `+values+`, id, status, at, IF(status = 4, at, NULL),
			IF(status IN (2, 3), name, ''), IF(status IN (2, 3), LEFT(name, 14), ''), IF(status IN (2, 3), at, NULL),
			IF(status = 3, at, NULL), IF(status = 3, name, '') `+rows)
		harness.Exec(b, old.OrderDB, `INSERT INTO payments SELECT payment_ref, redeem_code, id FROM orders
			WHERE voucher_id = ? AND payment_ref <> ''`, id)
		harness.Exec(b, old.VoucherDB, "UPDATE settlements SET settled_seq = ? WHERE voucher_id = ?", each, id)
		harness.Exec(b, old.VoucherDB, "UPDATE vouchers SET last_seq = ?, remaining_stock = ? WHERE id = ?", each, each/10, id)
	}

	binDir := testenv.BinDir(b)
	b.ResetTimer()
	for service, dsn := range map[string]string{"order-svc": old.Info().OrderDSN, "voucher-svc": old.Info().VoucherDSN} {
		began := time.Now()
		change := exec.Command(filepath.Join(binDir, service), "migrate", "--change-format", "--mysql-dsn", dsn)
		change.Stderr = os.Stderr
		require.NoError(b, change.Run())
		b.ReportMetric(time.Since(began).Seconds(), service+"-s")
		b.ReportMetric(float64(change.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, service+"-MiB") // Linux counts in KiB
	}
	b.StopTimer()
	s := harness.Start(b, stack.Config{OrderDSN: old.Info().OrderDSN, VoucherDSN: old.Info().VoucherDSN})
	assert.EqualValues(b, each*9/10, s.AwaitCleanAudit(b, ids[sales-1]).GetLiveOrders())
}
