package harness

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// PastSale describes a sale's orders, a million at most. Its newest are unpaid, those
// before them cancelled, those before them refunding, and all the rest paid.
type PastSale struct {
	Orders                       int
	Unpaid, Cancelled, Refunding int
	// PayDeadline is a day from now unless set.
	PayDeadline time.Time
}

// FillSale creates a voucher and writes its ledger and orders with SQL, which is far quicker
// than buying them. Its audit is clean.
func (s *Stack) FillSale(t testing.TB, sale PastSale) (voucherID int64) {
	t.Helper()
	voucherID = s.NewVoucher(t, &voucherv1.Voucher{TotalStock: int64(sale.Orders)})
	if sale.PayDeadline.IsZero() {
		sale.PayDeadline = time.Now().Add(24 * time.Hour)
	}
	// Orders are a microsecond apart, and their ids are odd and far below order-svc's own.
	entries := fmt.Sprintf(`WITH RECURSIVE thousand (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM thousand WHERE n < 999),
		numbers (seq) AS (SELECT 1000 * high.n + low.n + 1 FROM thousand high, thousand low WHERE 1000 * high.n < %[2]d),
		entries AS (SELECT %[1]d AS voucher_id, seq, (%[1]d %% 1000000) * 10000000 + 2 * seq + 1 AS order_id,
			CONCAT('past-', %[1]d, '-', LPAD(seq, 7, '0')) AS user_id,
			? + seq AS create_us, ? AS deadline_us,
			CASE WHEN seq > %[2]d - %[3]d THEN 1 WHEN seq > %[2]d - %[3]d - %[4]d THEN 4
				WHEN seq > %[2]d - %[3]d - %[4]d - %[5]d THEN 5 ELSE 2 END AS status
			FROM numbers WHERE seq <= %[2]d)`, voucherID, sale.Orders, sale.Unpaid, sale.Cancelled, sale.Refunding)
	began := time.Now().Add(-time.Second)

	Exec(t, s.OrderDB, "INSERT INTO terms (voucher_id, terms_version, unit_price, currency) VALUES (?, 0, 0, '')", voucherID)
	var tables errgroup.Group
	tables.Go(func() error {
		_, err := s.VoucherDB.ExecContext(t.Context(), `INSERT INTO ledger
			(voucher_id, seq, order_id, user_id, purchase_number, request_id, create_us, deadline_us, returned_units) `+entries+`
			SELECT voucher_id, seq, order_id, user_id, 1, 'click', create_us, deadline_us, status = 4 FROM entries ORDER BY seq`,
			began.UnixMicro(), sale.PayDeadline.UnixMicro())
		return err
	})
	tables.Go(func() error {
		_, err := s.OrderDB.ExecContext(t.Context(), `INSERT INTO orders
			(voucher_id, seq, id, user_id, purchase_number, request_id, create_us, deadline_us, status, returned_units, records) `+entries+`
			SELECT voucher_id, seq, order_id, user_id, 1, 'click', create_us, deadline_us, status, status = 4, status IN (2, 5)
			FROM entries ORDER BY seq`, began.UnixMicro(), sale.PayDeadline.UnixMicro())
		if err != nil {
			return err
		}
		_, err = s.OrderDB.ExecContext(t.Context(), `INSERT INTO payments
			(voucher_id, order_id, version, payment_ref, state, pay_type, amount, currency, create_time)
			SELECT voucher_id, id, 1, user_id, 1, 4, 0, '', NOW(6) FROM orders WHERE voucher_id = ? AND records = 1`, voucherID)
		return err
	})
	require.NoError(t, tables.Wait())
	Exec(t, s.VoucherDB, "UPDATE settlements SET settled_through = ? WHERE voucher_id = ?", sale.Orders, voucherID)
	Exec(t, s.VoucherDB,
		"UPDATE vouchers SET last_seq = ?, remaining_stock = ? WHERE id = ?", sale.Orders, sale.Cancelled, voucherID)
	return voucherID
}
