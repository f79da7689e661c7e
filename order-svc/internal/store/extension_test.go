package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

func (f fixture) exec(statement string) {
	_, err := f.db.ExecContext(f.t.Context(), statement)
	require.NoError(f.t, err)
}

func TestAStepSeesAnOutageThatNoJobHasRecorded(t *testing.T) {
	f := open(t, entry(1, 1, "due during it"), entry(1, 2, "due before it"))
	f.exec("UPDATE heartbeat SET beat_time = NOW(6) - INTERVAL 60 MINUTE")
	f.exec("UPDATE orders SET late_store_time = NULL, deadline_us = " + mysqldb.NowMicros + " - IF(id = 101, 50, 70) * 60e6")

	overdue, err := f.Overdue(t.Context(), nil, 10)
	require.NoError(t, err)
	assert.Empty(t, overdue)
	assert.Equal(t, order.Paid, f.change(101, order.Pay(order.Payment{Type: 4, Ref: "p"})).Status)
	assert.Equal(t, order.Expired, f.change(102, order.ApplyExtensions).CancelReason)
}

func TestAnOrderThatIsStoredLateHasItsWholeWindow(t *testing.T) {
	late := entry(1, 1, "a")
	late.PayDeadline = late.CreateTime.Add(time.Hour)
	f := open(t, late)
	assert.WithinDuration(t, time.Now().Add(time.Hour), f.change(101, order.ApplyExtensions).Deadline, time.Minute)
}

func TestOnlyOneReplicaEndsAnOutage(t *testing.T) {
	f := open(t)
	end := past.Add(time.Hour)
	require.NoError(t, f.MoveHeartbeat(t.Context(), time.Time{}, past))
	for i := range 2 {
		ended, err := f.EndOutage(t.Context(), past, end.Add(time.Duration(i)*time.Second))
		require.NoError(t, err)
		assert.Equal(t, i == 0, ended)
	}
	require.NoError(t, f.MoveHeartbeat(t.Context(), past, past.Add(time.Second)), "a beat that was stalled on its way")

	beat, _, err := f.ReadHeartbeat(t.Context())
	require.NoError(t, err)
	assert.Equal(t, order.Heartbeat{Time: end, OutagePending: true}, beat)
}
