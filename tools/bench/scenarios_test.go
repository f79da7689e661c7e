package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/testenv"
)

// These are part of TestCounts, whose services they borrow.

func (s counted) newTrial(shape sizes) *trial {
	return &trial{sizes: shape, bed: s.bed, system: s.system, databases: s.databases}
}

func (s counted) testPayments(t *testing.T) {
	ctx := t.Context()
	fresh := s.newTrial(sizes{Callers: 2, Duration: patience})
	_, placed, err := fresh.sellOut(ctx, 3)
	require.NoError(t, err)
	shop := newTill(fresh)
	_, err = shop.pay(ctx, placed.ids[:2], patience)
	require.NoError(t, err)
	require.NoError(t, shop.audit(ctx))

	_, err = shop.pay(ctx, placed.ids[:1], patience)
	assert.ErrorContains(t, err, "1 of 1 calls ended", "a second payment")

	shop.refs[placed.ids[2]] = "lost"
	assert.ErrorContains(t, shop.audit(ctx), "2 orders are stored as paid, but 3 payments ended OK")
	delete(shop.refs, placed.ids[2])

	_, err = s.bed.mysqlClient.ExecContext(ctx, "DELETE FROM "+s.databases.orders+".payments WHERE order_id = ?", placed.ids[0])
	require.NoError(t, err)
	assert.ErrorContains(t, shop.audit(ctx), `has the payment "" stored`)

	_, err = fresh.payments(ctx)
	assert.ErrorContains(t, err, "all 2 orders were paid before the run's end")
}

func (s counted) testTrickle(t *testing.T) {
	ctx := t.Context()
	testenv.Await(t, "a run has a rebuy", func() bool {
		fresh := s.newTrial(sizes{Callers: 8, Duration: time.Second})
		r, err := fresh.trickle(ctx)
		require.NoError(t, err)
		require.NoError(t, fresh.audit(ctx))

		var cancelled int
		require.NoError(t, s.bed.mysqlClient.QueryRowContext(ctx,
			"SELECT COUNT(*) FROM "+s.databases.orders+".orders WHERE status = 4 AND voucher_id = ?",
			fresh.sales[0].voucherID).Scan(&cancelled))
		assert.Equal(t, 2+cancelsPerSecond, cancelled, "in the warm-up and the run")
		rebuys := r.Outcomes[load.OK]
		assert.EqualValues(t, rebuys, r.Figures[rebuysPerSecond])
		return rebuys > 0
	})

	err := s.newTrial(sizes{}).keepCancelling(ctx, &orderQueue{}, time.Millisecond)
	assert.ErrorContains(t, err, "the returned units were not sold again")
}
