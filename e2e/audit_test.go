package e2e

import (
	"database/sql"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Each voucher has 5 units and a limit of 2. Its entries 1 and 3 are one user's live orders, and entry 2 is cancelled.
var damages = map[string]struct {
	vouchers, orders string   // statements, each with the voucher's id for ?
	also             []string // kinds that cannot be avoided
}{
	"OVERSOLD": {
		vouchers: "UPDATE vouchers SET initial_stock = 1, total_stock = 1, remaining_stock = 0 WHERE id = ?",
		also:     []string{"STOCK_MISMATCH"},
	},
	"STOCK_MISMATCH":     {vouchers: "UPDATE vouchers SET remaining_stock = 2 WHERE id = ?"},
	"TOTAL_MISMATCH":     {vouchers: "UPDATE vouchers SET total_stock = 6, remaining_stock = 4 WHERE id = ?"},
	"OVER_LIMIT":         {vouchers: "UPDATE vouchers SET per_user_limit = 1 WHERE id = ?"},
	"MISSING_SETTLEMENT": {vouchers: "DELETE FROM settlements WHERE voucher_id = ?"},
	"LEDGER_GAP": {
		vouchers: "DELETE FROM ledger WHERE voucher_id = ? AND seq = 2",
		orders:   "DELETE FROM orders WHERE voucher_id = ? AND seq = 2",
	},
	"DUPLICATE_REQUEST": {
		vouchers: "UPDATE ledger SET request_id = 'same' WHERE voucher_id = ?",
		orders:   "UPDATE orders SET request_id = 'same' WHERE voucher_id = ?",
	},
	"ORDER_WITHOUT_ENTRY": {orders: `INSERT INTO orders
		(voucher_id, seq, id, user_id, purchase_number, request_id, create_us, deadline_us)
		VALUES (?, 5000, -1, 'stray', 1, 'click', 17e14, 3e16)`},
	"MISSING_ORDER": {orders: "DELETE FROM orders WHERE voucher_id = ? AND seq = 1"},
	"ORDER_MISMATCH": {
		orders: "UPDATE terms SET unit_price = 1 WHERE voucher_id = ?",
		also:   []string{"ORDER_MISMATCH", "ORDER_MISMATCH"}, // all three orders
	},
	"LIVE_ORDER_RESTORED": {orders: "UPDATE orders SET status = 1, returned_units = 0 WHERE voucher_id = ? AND seq = 2"},
	"PAYMENT_MISMATCH":    {orders: "UPDATE orders SET status = 2 WHERE voucher_id = ? AND seq = 1"},
	"REFUND_MISMATCH":     {orders: "UPDATE orders SET refunded_amount = 1 WHERE voucher_id = ? AND seq = 1"},
	"UNIT_NOT_RESTORED":   {orders: "UPDATE orders SET status = 4, returned_units = 1 WHERE voucher_id = ? AND seq = 1"},
}

func TestAuditNamesEachKindOfDamage(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	for _, name := range orderv1.DiscrepancyKind_name {
		kind := strings.TrimPrefix(name, "DISCREPANCY_KIND_")
		if kind == "UNSPECIFIED" || kind == "STUCK_IN_TRANSIT" || kind == "OVER_REFUNDED" { // the next two tests have those
			continue
		}
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			damage, listed := damages[kind]
			require.True(t, listed, "add a way to cause this kind")
			id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PerUserLimit: 2})
			user := s.Buy(t, id).GetUserId()
			must(s.Backend.Cancel(t.Context(), s.Buy(t, id).GetId()))(t)
			must(s.Backend.Place(t.Context(), id, user, "again"))(t)
			s.AwaitSettled(t, id)
			s.AwaitCleanAudit(t, id)

			for db, statement := range map[*sql.DB]string{s.VoucherDB: damage.vouchers, s.OrderDB: damage.orders} {
				if statement != "" {
					harness.Exec(t, db, statement, id)
				}
			}

			assert.ElementsMatch(t, append(damage.also, kind), kindsIn(t, s.Audit(t, id)))
		})
	}
}

// Each order is of three units. One is used and one refunded, and a second payment was refused.
func TestAuditFindsDamagedMoney(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	for damage, kinds := range map[string]string{
		"UPDATE payments SET amount = 1 WHERE state = 1 AND":        "PAYMENT_MISMATCH",
		"DELETE FROM payments WHERE state = 1 AND":                  "PAYMENT_MISMATCH REFUND_MISMATCH OVER_REFUNDED",
		"DELETE FROM payments WHERE state = 2 AND":                  "REFUND_MISMATCH",
		"DELETE FROM refunds WHERE origin = 5 AND":                  "REFUND_MISMATCH",
		"DELETE FROM refunds WHERE origin = 2 AND":                  "REFUND_MISMATCH",
		"UPDATE refunds SET amount = 1 WHERE origin = 2 AND":        "REFUND_MISMATCH",
		"UPDATE refunds SET state = 0 WHERE origin = 2 AND":         "REFUND_MISMATCH",
		"UPDATE refunds SET amount = 3001 WHERE origin = 2 AND":     "OVER_REFUNDED",
		"UPDATE redemptions SET quantity = 3 WHERE version > 0 AND": "OVER_REFUNDED",
	} {
		p := newPurchase(t, s, &voucherv1.Voucher{})
		must(p.pay(&orderv1.PayOrderRequest{}))(t)
		harness.RequireReason(t, reason.AlreadyPaid, failure(p.pay(&orderv1.PayOrderRequest{PaymentRef: harness.Unique("second")})))
		must(p.redeem("scan", 1))(t)
		must(p.refund(&orderv1.RefundOrderRequest{Quantity: new(int32(1))}))(t)
		audit := s.AwaitCleanAudit(t, p.voucher)
		assert.Equal(t, []int64{3000, 1000, 2}, []int64{audit.GetPaidAmount(), audit.GetRefundedAmount(), audit.GetDueRefunds()})

		harness.Exec(t, s.OrderDB, damage+" order_id = ?", p.id)
		assert.ElementsMatch(t, strings.Fields(kinds), kindsIn(t, s.Audit(t, p.voucher)), damage)
	}
}

// The subtests take turns at one proxy.
func TestAuditOfUnitsInTransit(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{}, harness.WithProxy())

	t.Run("on the way to an order", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
		reconciler := s.Proxy.Trap("ListUnsettledLedgers")
		takeUnit(t, s, id, "alice")
		audit := s.Audit(t, id)
		assert.Empty(t, kindsIn(t, audit))
		assert.EqualValues(t, 1, audit.GetPendingOrders())

		harness.Exec(t, s.VoucherDB, "UPDATE ledger SET create_us = create_us - 11000000 WHERE voucher_id = ?", id)
		assert.Equal(t, []string{"STUCK_IN_TRANSIT"}, kindsIn(t, s.Audit(t, id)))

		reconciler.Open()
		assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetLiveOrders())
	})

	t.Run("on the way back", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
		restores := s.Proxy.Trap("RestoreStock")
		must(s.Backend.Cancel(t.Context(), s.Buy(t, id).GetId()))(t)
		audit := s.Audit(t, id)
		assert.Empty(t, kindsIn(t, audit))
		assert.EqualValues(t, 1, audit.GetPendingRestores())

		harness.Exec(t, s.OrderDB, "UPDATE orders SET update_time = update_time - INTERVAL 11 SECOND WHERE voucher_id = ?", id)
		assert.Equal(t, []string{"STUCK_IN_TRANSIT"}, kindsIn(t, s.Audit(t, id)))

		restores.Open()
		assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetRemainingStock())
	})

	for _, read := range []string{"SummarizeLedger", "ListLedgerEntries"} {
		t.Run("that move just after "+read, func(t *testing.T) {
			id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5})
			leaver, stayer := s.Buy(t, id), s.Buy(t, id)
			trap := s.Proxy.Trap(read)
			audit := harness.Go(func() (*orderv1.AuditVoucherResponse, error) {
				return s.Viewer.AuditVoucher(t.Context(), &orderv1.AuditVoucherRequest{VoucherId: id})
			})
			call := trap.Next(t)
			call.Forward(t)
			trap.Open()
			must(s.Backend.Cancel(t.Context(), leaver.GetId()))(t)
			must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, PerUserLimit: 2}, "per_user_limit"))(t)
			time.Sleep(maxStaleness)
			must(s.Backend.Place(t.Context(), id, stayer.GetUserId(), "again"))(t)
			call.Deliver()

			assert.Empty(t, kindsIn(t, must(audit())(t).GetAudit()))
		})
	}
}

func TestAuditIsCleanDuringASale(t *testing.T) {
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1_000_000})
	var sold atomic.Int64
	stop := inBackground(t, 16, func() {
		order, err := s.Backend.Place(t.Context(), id, harness.Unique("user"), "click")
		if assert.NoError(t, err) && sold.Add(1)%2 == 0 {
			assert.NoError(t, failure(s.Backend.Cancel(t.Context(), order.GetId())))
		}
	})

	for audits := 0; !t.Failed() && (audits < 10 || sold.Load() < 300); audits++ {
		assert.Empty(t, kindsIn(t, s.Audit(t, id)))
	}
	stop()

	audit := s.AwaitCleanAudit(t, id)
	assert.Equal(t, sold.Load(), audit.GetLedgerEntries())
	assert.Equal(t, sold.Load()/2, audit.GetDeadOrders())
	assert.Equal(t, sold.Load()/2, audit.GetRestoredUnits())
}

// kindsIn lists an audit's discrepancies, and checks that its verdict agrees with them.
func kindsIn(t *testing.T, audit *orderv1.Audit) (kinds []string) {
	t.Helper()
	for _, found := range audit.GetDiscrepancies() {
		assert.NotEmpty(t, found.GetDetail())
		kinds = append(kinds, strings.TrimPrefix(found.GetKind().String(), "DISCREPANCY_KIND_"))
	}
	assert.Equal(t, len(kinds) == 0, audit.GetConsistent())
	return kinds
}
