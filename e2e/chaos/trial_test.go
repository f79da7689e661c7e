package chaos

import (
	"context"
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/e2e/chaos/internal/workload"
	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestMain(m *testing.M) {
	testenv.Main(m)
	fmt.Print(verdicts.String())
}

// anyRun is longer than the longest.
const anyRun = 24 * time.Hour

// trial is a rig whose calls are recorded and whose databases are watched.
type trial struct {
	testing.TB
	*rig.Rig
	client   *workload.Client
	witness  *checker.Witness
	audience *workload.Audience // nil if nobody listens
	treasury *workload.Treasury // nil if the payments are made up
}

func newTrial(t testing.TB, config rig.Config) *trial {
	r := rig.Start(t, config)
	require.NoError(t, checker.KeepJournal(t.Context(), r.VoucherDB.Admin, r.VoucherDB.Home, r.VoucherDB.Shards))
	witness := checker.Watch(t.Context(), r.VoucherDB.DB, r.OrderDB.DB)
	return &trial{TB: t, Rig: r, client: workload.NewClient(t, r), witness: witness}
}

func voucherOf(stock int64, paymentWindow time.Duration) *voucherv1.Voucher {
	return &voucherv1.Voucher{
		Title: "A sale", PayValue: 500, TotalStock: stock, EndTime: timestamppb.New(time.Now().Add(anyRun)),
		PaymentWindow: durationpb.New(paymentWindow)}
}

func (t *trial) newSale(stock int64, paymentWindow time.Duration) int64 {
	voucher, request := voucherOf(stock, paymentWindow), rand.Text()
	var created checker.Call
	testenv.Await(t, "a new sale", func() bool {
		created = t.client.Create(t.Context(), 0, voucher, request)
		return created.Outcome == checker.OK
	})
	return created.Voucher
}

// do makes one attempt, with a caller's deadline.
func (t *trial) do(call checker.Call) checker.Call {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Deadline)
	defer cancel()
	return t.client.Do(ctx, call)
}

// decide repeats a call while the API says to.
func (t *trial) decide(call checker.Call) (reply checker.Call) {
	t.Helper()
	testenv.Await(t, "an answer to "+string(call.Op), func() bool {
		reply = t.do(call)
		return !reply.Outcome.Open() && reply.Outcome != checker.InProgress
	})
	return reply
}

func (t *trial) succeed(call checker.Call) checker.Call {
	t.Helper()
	reply := t.decide(call)
	require.Equal(t, checker.OK, reply.Outcome, reply.String())
	return reply
}

func (t *trial) damage(damage rig.Damage, links ...*rig.Link) (mend func()) {
	undo := damage.On(links...)
	mend = func() { require.NoError(t, undo()) }
	t.Cleanup(mend)
	return mend
}

func (t *trial) remaining(voucher int64) (units int64) {
	require.NoError(t, t.VoucherDB.QueryRowContext(t.Context(), "SELECT remaining_stock FROM vouchers WHERE id = ?", voucher).Scan(&units))
	return units
}

// arrived reports whether every unit that was on its way at since has arrived.
func (t *trial) arrived(since time.Time) bool {
	moving, err := t.witness.InTransit(t.Context(), since)
	return err == nil && !moving
}

// catchUp repeats work until it is done, for as long as its count keeps rising, since a large crowd leaves a long backlog.
func catchUp(work func() (done bool), count func() int) bool {
	reached, lastRise := 0, time.Now()
	for ; !work(); time.Sleep(4 * rig.Poll) {
		if now := count(); now > reached {
			reached, lastRise = now, time.Now()
		}
		if time.Since(lastRise) > testenv.Patience {
			return false
		}
	}
	return true
}

func (t *trial) closeBooks() {
	var left []string
	closed := catchUp(func() bool {
		left = t.treasury.CatchUp()
		return len(left) == 0
	}, t.treasury.Provider.Sent)
	assert.True(t, closed, "the shop is stuck with %.20q", left[:min(len(left), 20)]) // the checker says more
}

// verify waits for rest, and fails the test if any promise was broken.
func (t *trial) verify() checker.State {
	t.Helper()
	const shown = 20
	// Shorter payment windows than this end before the check; the longer ones outlast it.
	const lastExpiry = time.Minute
	for _, call := range t.client.History() {
		if call.Op == checker.CancelSale || call.Op == checker.Revoke {
			testenv.Await(t, "a recall to end", func() bool { return t.do(call).Done })
		}
	}
	testenv.Await(t, "the last offer", func() bool {
		over, _ := t.witness.QueuesAreOver(t.Context())
		return over
	})
	testenv.Await(t, "the last lapse", func() bool {
		over, _ := t.witness.LapsesAreOver(t.Context())
		return over
	})
	state := checker.State{MaxCancellations: rig.MaxCancellations}
	if t.treasury != nil {
		t.closeBooks()
		state.Books = t.treasury.Provider.Books()
	}
	for deadline := time.Now().Add(testenv.Patience); !t.arrived(time.Now().Add(lastExpiry)); time.Sleep(rig.Poll) {
		if !assert.True(t, time.Now().Before(deadline), "units are still in transit") {
			break
		}
	}
	var err error
	state.Vouchers, err = t.witness.Read(t.Context())
	require.NoError(t, err)
	for _, v := range state.Vouchers {
		testenv.Await(t, "an audit", func() bool {
			v.Audit, err = t.client.Audit(t.Context(), v.ID)
			return err == nil
		})
	}
	if t.audience != nil {
		state.Told = t.hear(state.Vouchers)
		state.Statement, err = t.client.Statement(t.Context())
		require.NoError(t, err)
	}
	violations := checker.Check(t.client.History(), state)
	for _, violation := range violations[:min(len(violations), shown)] {
		t.Log(violation)
	}
	assert.Zero(t, len(violations), "promises were broken")
	return state
}
