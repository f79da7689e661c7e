package chaos

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/e2e/chaos/internal/workload"
	"github.com/seckill/seckill/internal/testenv"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Each outage is tried as a server that refuses connections, and as one that says nothing.
func TestAnOutageIsUnavailableAndEndsByItself(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, rig.Config{})
	sale := tr.newSale(100, time.Hour)
	purchase := workload.Purchase(sale, "early")
	order := tr.succeed(purchase)
	ordersGoOn := func() {
		tr.succeed(workload.Then(order, checker.Get))
		assert.Equal(t, order.Order, tr.succeed(purchase).Order, "a retry needs only the order database")
	}
	vouchersGoOn := func() {
		testenv.Await(tr, "GetVoucher", func() bool {
			_, err := tr.client.Vouchers[0].GetVoucher(t.Context(), &voucherv1.GetVoucherRequest{VoucherId: sale})
			return err == nil
		})
	}

	for _, outage := range []struct {
		dependency string
		links      []*rig.Link
		goOn       []func()
	}{
		{"the order database", tr.OrderToMySQL, []func(){vouchersGoOn}},
		{"the voucher database", tr.VoucherToMySQL, []func(){ordersGoOn}},
		{"voucher-svc", tr.OrderToVoucher, []func(){ordersGoOn, vouchersGoOn}},
		{"Redis", tr.OrderToRedis, []func(){ordersGoOn, vouchersGoOn}},
	} {
		for i, damage := range []rig.Damage{rig.Cut, rig.BlackHole} {
			mend := tr.damage(damage, outage.links...)
			late := workload.Purchase(sale, fmt.Sprint("without ", outage.dependency, i))
			reply := tr.do(late)
			assert.Equal(t, checker.Unavailable, reply.Outcome, reply.String())
			assert.Contains(t, reply.Message, "repeat the same request", reply.String())
			for _, goOn := range outage.goOn {
				goOn()
			}
			mend()
			tr.succeed(late)
		}
	}
	tr.verify()
}

// The services' own timeouts are longer than this deadline, so only the deadline can have ended the wait.
func TestUnavailableComesBeforeTheCallersDeadline(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, rig.Config{})
	sale := tr.newSale(1, time.Hour)
	tr.damage(rig.BlackHole, tr.OrderToMySQL...)
	testenv.Await(tr, "UNAVAILABLE within a second", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		reply := tr.client.Do(ctx, workload.Purchase(sale, "ann"))
		return reply.Outcome == checker.Unavailable && reply.Message != ""
	})
}

func TestATakenLockRefusesNoRetryWhileOrdersCannotBeRead(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	tr := newTrial(t, rig.Config{RedisURL: server.URL()})
	purchase := workload.Purchase(tr.newSale(2, time.Hour), "ann")
	tr.succeed(purchase)

	locks := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer locks.Close()
	require.NoError(t, locks.Set(t.Context(), "seckill:lock:user:ann", "another replica", 0).Err())
	tr.damage(rig.Cut, tr.OrderToMySQL...)
	reply := tr.do(purchase)
	assert.Equal(t, checker.Unavailable, reply.Outcome, reply.String())
}

func TestANewWatcherGetsNoReadingFromBeforeAnOutage(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, rig.Config{})
	request := &voucherv1.WatchVoucherRequest{VoucherId: tr.newSale(1, time.Hour)}
	early, err := tr.client.Vouchers[0].WatchVoucher(t.Context(), request)
	require.NoError(t, err)
	_, err = early.Recv()
	require.NoError(t, err)

	mend := tr.damage(rig.Cut, tr.VoucherToMySQL...)
	testenv.Await(tr, "UNAVAILABLE for a new watcher", func() bool {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		late, err := tr.client.Vouchers[0].WatchVoucher(ctx, request)
		require.NoError(t, err)
		_, err = late.Recv()
		return status.Code(err) == codes.Unavailable
	})
	mend()
	tr.succeed(workload.Purchase(request.GetVoucherId(), "ann"))
	for remaining := int64(1); remaining > 0; {
		message, err := early.Recv()
		require.NoError(t, err, "the early watcher sits out the outage")
		remaining = message.GetVoucher().GetRemainingStock()
	}
}

func TestRecoveryAndExpiryGoOnWithoutRedis(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, rig.Config{})
	sale := tr.newSale(1, time.Second)
	_, err := tr.OrderDB.ExecContext(t.Context(), "CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW SIGNAL SQLSTATE '45000'")
	require.NoError(t, err)
	purchase := workload.Purchase(sale, "ann")
	testenv.Await(tr, "a unit without an order", func() bool {
		require.Equal(t, checker.Unavailable, tr.do(purchase).Outcome)
		return tr.remaining(sale) == 0
	})

	tr.damage(rig.Cut, tr.OrderToRedis...)
	tr.Orders[0].Kill() // so that no lease from before the outage does the work
	_, err = tr.OrderDB.ExecContext(t.Context(), "DROP TRIGGER refuse")
	require.NoError(t, err)
	require.NoError(t, tr.Orders[0].Restart(t.Context()))

	testenv.Await(tr, "the order to be written, expire and give its unit back", func() bool { return tr.remaining(sale) == 1 })
	assert.True(t, tr.succeed(purchase).Dead)
	tr.verify()
}

func TestAServiceWaitsForItsDatabase(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, rig.Config{})
	mend := tr.damage(rig.Cut, tr.OrderToMySQL[0], tr.VoucherToMySQL[0])
	for _, replica := range tr.Replicas() {
		replica.Kill()
		require.NoError(t, replica.Restart(t.Context()))
		testenv.Await(tr, "a failed attempt", func() bool { return strings.Contains(replica.Log(t), "waiting for the database") })
		assert.ErrorContains(t, rig.Probe(t.Context(), replica.Addr(), ""), "NOT_SERVING")
		assert.NoError(t, rig.Probe(t.Context(), replica.Addr(), "liveness"))
	}
	mend()
	tr.succeed(workload.Purchase(tr.newSale(1, time.Hour), "ann")) // nothing in the rig restarts a process
}
