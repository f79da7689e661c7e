package store_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/store/migrations"
	"github.com/seckill/seckill/pkg/reason"
)

// asShards makes the unique keys hold for each voucher alone, as if each had a shard, and returns two replicas.
func asShards(t *testing.T) (f, other fixture) {
	f = open(t, entry(1, 1, "a"), entry(2, 1, "b"), entry(1, 2, "c"))
	f.exec("ALTER TABLE payments DROP KEY by_ref, ADD UNIQUE KEY by_ref (payment_ref, voucher_id)")
	f.exec("ALTER TABLE codes DROP KEY by_code, ADD UNIQUE KEY by_code (redeem_code, voucher_id)")
	f.exec("INSERT INTO sale_locks (voucher_id) VALUES (1), (2)") // or a first change would be made twice
	f.pools.MayBeSharded = func() bool { return true }
	f.Store, other = store.New(f.pools), f
	other.Store = store.New(f.pools)
	return f, other
}

func (f fixture) pay(id int64, p order.Payment) (order.Order, error) {
	return f.ChangePayment(f.t.Context(), id, p.Ref, order.TheSystem, order.Pay(p))
}

func (f fixture) unmatched() []order.RecordedPayment {
	payments, err := f.UnmatchedPayments(f.t.Context(), store.Scope{}, 0, "", 10)
	require.NoError(f.t, err)
	return payments
}

func TestAStepWhoseClaimHasMovedOnRecordsNothing(t *testing.T) {
	for name, unmatchedBefore := range map[string]bool{"a new reference": false, "an unmatched one": true} {
		t.Run(name, func(t *testing.T) {
			f, other := asShards(t)
			p := order.Payment{Ref: "p", Amount: new(int64(800))}
			if unmatchedBefore {
				_, err := f.pay(101, order.Payment{Ref: "p", Amount: new(int64(1))})
				require.Equal(t, reason.AmountMismatch, reason.Of(err))
			}
			overtake := sync.OnceValue(func() error {
				_, err := other.pay(201, p)
				return err
			})
			_, err := f.ChangePayment(t.Context(), 101, "p", order.TheSystem, func(o *order.Order, now time.Time) error {
				assert.NoError(t, overtake())
				return order.Pay(p)(o, now)
			})
			assert.Equal(t, reason.PaymentRefUsed, reason.Of(err))
			assert.Equal(t, []order.Status{order.Unpaid, order.Paid}, []order.Status{f.get(101).Status, f.get(201).Status})
			assert.Empty(t, f.unmatched())
		})
	}
}

func TestAnUnmatchedPaymentMovesBetweenShardsWithItsSum(t *testing.T) {
	f, _ := asShards(t)
	for i, id := range []int64{101, 201, 102, 201} {
		p := order.Payment{Ref: "p"}
		if i == 0 {
			p.Amount = new(int64(7))
		}
		_, err := f.pay(id, p)
		require.Equal(t, reason.AmountMismatch, reason.Of(err))
		listed := f.unmatched()
		require.Len(t, listed, 1)
		assert.Equal(t, []int64{id, 7}, []int64{listed[0].OrderID, *listed[0].Amount})
	}
}

func TestAMoveThatDiedAfterItsTombstoneBlocksNobody(t *testing.T) {
	f, _ := asShards(t)
	f.exec("INSERT INTO reference_claims VALUES ('p', 1, 2)")
	f.exec(`INSERT INTO payments (voucher_id, order_id, version, payment_ref, state, pay_type, currency, create_time, turn)
		VALUES (1, 0, 0, 'p', 0, 0, '', NOW(), 3)`)
	_, err := f.pay(101, order.Payment{Ref: "p"})
	require.NoError(t, err)
	assert.Equal(t, "p", f.get(101).PaymentRef)
}

func TestWhatOneServerRecordedNeedsNoClaim(t *testing.T) {
	f, other := asShards(t)
	f.DrawCodes("OLD")
	_, err := f.pay(101, order.Payment{Ref: "p"})
	require.NoError(t, err)
	f.exec("DELETE FROM reference_claims")
	f.exec("DELETE FROM code_claims")

	other.DrawCodes("OLD")
	paid, err := other.pay(201, order.Payment{Ref: "q"})
	require.NoError(t, err)
	_, err = other.pay(102, order.Payment{Ref: "p"})
	assert.Equal(t, reason.PaymentRefUsed, reason.Of(err))
	assert.Equal(t, "OLD", f.get(101).RedeemCode)
	assert.Len(t, paid.RedeemCode, 14)
}

func TestTwoReplicasNeverHoldOneCode(t *testing.T) {
	f, other := asShards(t)
	f.DrawCodes("FIRST", "SAME")
	other.DrawCodes("SAME")
	var codes []string
	for _, step := range []struct {
		replica fixture
		id      int64
		ref     string
	}{{f, 101, "p"}, {other, 201, "q"}, {f, 102, "r"}} {
		paid, err := step.replica.pay(step.id, order.Payment{Ref: step.ref})
		require.NoError(t, err)
		codes = append(codes, paid.RedeemCode)
	}
	assert.Equal(t, "SAME", codes[2])
	assert.NotEqual(t, "SAME", codes[1])
}

func TestOneServerPaysForNoClaims(t *testing.T) {
	f := open(t, entry(1, 1, "a"), entry(freeVoucher, 1, "b"))
	_, err := f.pay(101, order.Payment{Ref: "p"})
	require.NoError(t, err)
	var claims int
	require.NoError(t, f.db.QueryRow("SELECT (SELECT COUNT(*) FROM reference_claims) + (SELECT COUNT(*) FROM code_claims)").Scan(&claims))
	assert.Zero(t, claims)
}

func TestTheDeployedVSchemaShardsTheTablesOfAVoucher(t *testing.T) {
	dbtest.RequireDeployedShards(t, testenv.Orders, migrations.All)
}
