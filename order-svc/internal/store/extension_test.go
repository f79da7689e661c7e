package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
)

func (f fixture) exec(statement string) {
	_, err := f.db.ExecContext(f.t.Context(), statement)
	require.NoError(f.t, err)
}

func TestAStepSeesAnOutageThatNoJobHasRecorded(t *testing.T) {
	f := open(t, entry(1, 1, "due during it"), entry(1, 2, "due before it"))
	f.exec("UPDATE heartbeat SET beat_time = NOW(6) - INTERVAL 60 MINUTE")
	f.exec("UPDATE orders SET late_store_time = NULL, pay_deadline = NOW(6) - INTERVAL IF(id = 101, 50, 70) MINUTE")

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

func TestAnUpgradeKeepsExtensionsAndBeginsItsOutageAtTheLastSignOfLife(t *testing.T) {
	schema := mysqldb.Schema{Config: mysqldb.Config{DSN: testenv.Database(t), MaxConnections: 20}, Migrations: store.Migrations}
	require.NoError(t, schema.Migrate(t.Context()))
	pools, db := dbtest.Connect(t, schema.Config)
	f := fixture{store.New(pools), t, db}
	_, err := f.SaveAll(t.Context(), []order.Entry{entry(1, 1, "a")})
	require.NoError(t, err)
	f.exec("DROP TABLE heartbeat, outages")
	f.exec("RENAME TABLE extensions TO reprieves")
	f.exec("INSERT INTO reprieves VALUES (1, NOW(), '2999-01-01')")
	f.exec("UPDATE feed SET publish_time = '2021-01-01'")
	f.exec("DELETE FROM goose_db_version WHERE version_id = 10")

	require.NoError(t, schema.Migrate(t.Context()))

	beat, _, err := f.ReadHeartbeat(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 2021, beat.Time.Year())
	until, err := f.ExtendedUntil(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, 2999, until.Year())
}
