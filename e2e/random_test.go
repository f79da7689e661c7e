package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/client"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// For a longer search: go test ./e2e -run Model -rapid.seed 7 -rapid.checks 500
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "8", "rapid.steps": "50", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func TestRandomCallsAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	rapid.Check(t, func(r *rapid.T) {
		run := &shopRun{test: t, s: s, prefix: harness.Unique("model") + "/", model: shopModel{
			total: rapid.IntRange(1, 4).Draw(r, "stock"), limit: 1,
			payments: map[string]*orderModel{}, refusals: map[string]*orderModel{}, adjustments: map[string]int{},
		}}
		run.voucherID = s.NewVoucher(t, &voucherv1.Voucher{TotalStock: int64(run.model.total), BeginTime: harness.In(-time.Hour)})
		run.Place(r)
		r.Repeat(rapid.StateMachineActions(run))
		require.Len(r, s.AwaitCleanAudit(t, run.voucherID).GetAdjustments(), len(run.model.adjustments))
	})
}

// shopRun makes each call on both the services and the model. Its exported methods are rapid's actions.
type shopRun struct {
	test      *testing.T
	s         *harness.Stack
	voucherID int64
	prefix    string
	model     shopModel
}

// name draws from so few names that they often repeat.
func (run *shopRun) name(r *rapid.T, label string, count int) string {
	return fmt.Sprint(run.prefix, label, rapid.IntRange(1, count).Draw(r, label))
}

func (run *shopRun) order(r *rapid.T) *orderModel {
	return run.model.orders[len(run.model.orders)-1-rapid.IntRange(0, len(run.model.orders)-1).Draw(r, "order, from the newest")]
}

func (run *shopRun) Place(r *rapid.T) {
	user, request, ownToken := run.name(r, "user", 4), run.name(r, "request", 4), rapid.Bool().Draw(r, "own token")
	caller := run.s.Backend
	if ownToken {
		caller = run.s.SignIn(run.test, user)
	}
	want, outcome := run.model.place(user, request, ownToken)
	got, err := caller.Place(r.Context(), run.voucherID, user, request)
	if err != nil && client.Reason(err) != outcome { // a refusal may be stale, but only for so long
		time.Sleep(maxStaleness)
		got, err = caller.Place(r.Context(), run.voucherID, user, request)
	}
	harness.RequireReason(r, outcome, err)
	if err == nil {
		want.id = cmp.Or(want.id, got.GetId())
		require.Equal(r, want.id, got.GetId())
		require.Equal(r, want.status, got.GetStatus())
	}
}

func (run *shopRun) Pay(r *rapid.T) {
	o, ref := run.order(r), run.name(r, "payment", 6)
	harness.RequireReason(r, run.model.pay(o, ref), failure(run.s.Backend.Pay(r.Context(), o.id, ref)))
}

func (run *shopRun) Redeem(r *rapid.T) {
	o, request := run.order(r), run.name(r, "till", 2)
	harness.RequireReason(r, o.redeem(request), failure(run.s.Backend.Redeem(r.Context(), o.id, request)))
}

func (run *shopRun) Cancel(r *rapid.T) {
	o := run.order(r)
	harness.RequireReason(r, o.cancel(), failure(run.s.Backend.Cancel(r.Context(), o.id)))
}

func (run *shopRun) AskRefund(r *rapid.T) {
	o, request := run.order(r), run.name(r, "refund", 2)
	harness.RequireReason(r, o.askRefund(request), failure(run.s.Backend.AskRefund(r.Context(), o.id, request)))
}

func (run *shopRun) Resolve(r *rapid.T) {
	o, request := run.order(r), run.name(r, "refund", 2)
	decision := rapid.SampledFrom([]orderv1.RefundDecision{deny, approve}).Draw(r, "decision")
	harness.RequireReason(r, o.resolve(request, decision), failure(run.s.Backend.Resolve(r.Context(), o.id, request, decision)))
}

func (run *shopRun) PassDeadline(r *rapid.T) {
	o := run.order(r)
	o.passDeadline()
	bringDeadlinesForward(run.test, run.s, "voucher_id = ? AND user_id = ? AND request_id = ?", run.voucherID, o.user, o.request)
}

func (run *shopRun) Adjust(r *rapid.T) {
	delta, request := rapid.SampledFrom([]int{1, -1, 3, -2}).Draw(r, "delta"), run.name(r, "adjustment", 4)
	harness.RequireReason(r, run.model.adjust(delta, request),
		failure(run.s.Admin.Adjust(r.Context(), run.voucherID, int64(delta), request)))
}

func (run *shopRun) Update(r *rapid.T) {
	m := &run.model
	change := rapid.SampledFrom([]string{"open", "raise", "open", "pause", "hide", "end"}).Draw(r, "change")
	m.paused, m.hidden, m.ended = change == "pause", change == "hide", change == "end"
	end := harness.In(time.Hour)
	switch change {
	case "raise":
		m.limit++
	case "end":
		end = harness.In(-time.Minute)
	}
	terms := &voucherv1.Voucher{Id: run.voucherID, Paused: m.paused, Hidden: m.hidden, EndTime: end, PerUserLimit: int32(m.limit)}
	require.NoError(r, failure(run.s.Admin.Update(r.Context(), terms, "paused", "hidden", "end_time", "per_user_limit")))
}

// Check runs after each action.
func (run *shopRun) Check(r *rapid.T) {
	awaitRemaining(run.test, run.s, run.voucherID, int64(run.model.remaining()))
	want, got := map[int64]orderv1.OrderStatus{}, map[int64]orderv1.OrderStatus{}
	for _, o := range run.model.orders {
		want[o.id] = o.status
	}
	for _, o := range run.s.Orders(run.test, run.voucherID) {
		got[o.GetId()] = o.GetStatus()
	}
	require.Equal(r, want, got)
}
