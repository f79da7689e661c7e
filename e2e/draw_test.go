package e2e

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func (q queue) draw() *voucherv1.Draw {
	q.Helper()
	return must(q.s.Backend.Retrying().GetDraw(q.Context(), &orderv1.GetDrawRequest{VoucherId: q.id}))(q).GetDraw()
}

func (q queue) hold(publicValue string) error {
	return failure(q.s.Admin.HoldDraw(q.Context(), &orderv1.HoldDrawRequest{VoucherId: q.id, PublicValue: publicValue}))
}

// closeEntries lets the time pass until begin_time.
func (q queue) closeEntries() {
	harness.Exec(q, q.s.VoucherDB, "UPDATE vouchers SET begin_time = NOW(6) WHERE id = ?", q.id)
}

// recompute does what the docs tell an entrant to.
func recompute(t *testing.T, d *voucherv1.Draw) []int64 {
	return rank(t, d, fmt.Sprint("seckill-draw-v1\n", d.GetVoucherId()))
}

func rank(t *testing.T, d *voucherv1.Draw, subject string) (tickets []int64) {
	require.Equal(t, d.GetCommitment(), fmt.Sprintf("%x", sha256.Sum256([]byte(d.GetSeed()))))
	hash := func(ticket int64) string {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s\n%d", subject, d.GetSeed(), d.GetPublicValue(), ticket)))
	}
	for ticket := range d.GetEntrants() {
		tickets = append(tickets, ticket+1)
	}
	slices.SortFunc(tickets, func(a, b int64) int { return strings.Compare(hash(a), hash(b)) })
	return tickets
}

// newDraw has the entrants "1", "2" and so on, each with the ticket of that number.
func newDraw(t *testing.T, s *harness.Stack, entrants int, draft *voucherv1.Voucher) queue {
	draft.Admission, draft.BeginTime = drawn, harness.In(time.Hour)
	q := newQueue(t, s, draft)
	for i := range entrants {
		q.join(fmt.Sprint(i + 1))
	}
	return q
}

func TestADrawIsWhatItsPublicFactsSay(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	q := newDraw(t, s, 10, &voucherv1.Voucher{TotalStock: 3, DrawSource: "Saturday's lottery numbers, rising, with spaces between"})
	q.leave("4", 0)
	assert.EqualValues(t, 4, q.join("4").GetTicket(), "no second chance")
	q.leave("5", 0)
	before := q.draw()
	harness.RequireReason(t, reason.SaleNotStarted, q.hold("4 8 15"))

	q.closeEntries()
	assert.EqualValues(t, 11, q.join("5").GetTicket(), "to the back")
	assert.EqualValues(t, 12, q.join("late").GetTicket())
	assert.Equal(t, voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_NOT_STARTED, takeUnit(t, s, q.id, harness.Unique("script")).GetOutcome())
	assert.Empty(t, q.offerByHand())
	assert.Empty(t, q.draw().GetSeed())
	for _, bad := range []string{"", "4 8 15 ", "4\n8", "4\u200b8", strings.Repeat("4", 1025)} {
		requireInvalid(t, "public_value", q.hold(bad))
	}
	require.NoError(t, q.hold("4 8 15"))
	require.NoError(t, q.hold("4 8 15"))
	harness.RequireReason(t, reason.DrawAlreadyHeld, q.hold("4 8 16"))

	held := q.draw()
	assert.Equal(t, []any{before.GetCommitment(), int64(10)}, []any{held.GetCommitment(), held.GetEntrants()})
	ranked := recompute(t, held)
	assert.Equal(t, append(slices.Clone(ranked), 11, 12), q.tickets(false))
	inLine := slices.DeleteFunc(slices.Clone(ranked), func(ticket int64) bool { return ticket == 5 })
	for _, ticket := range inLine[:3] {
		harness.RequireSame(t, &orderv1.Offer{Ticket: ticket, Drawn: true}, q.awaitOffer(fmt.Sprint(ticket)).GetOffer())
	}
	loser := q.entry(fmt.Sprint(inLine[3]))
	assert.Equal(t, []int64{0, int64(slices.Index(ranked, inLine[3]) + 1)}, []int64{loser.GetAhead(), loser.GetRank()})
	must(s.Backend.Cancel(t.Context(), q.entry(fmt.Sprint(inLine[0])).GetOrderId()))(t)
	q.awaitOffer(fmt.Sprint(inLine[3]))
	assert.Equal(t, append(inLine[4:], 11, 12), q.tickets(true))
	s.AwaitCleanAudit(t, q.id)
}

func TestADrawsTermsCannotChangeToTheEntrantsCost(t *testing.T) {
	t.Parallel()
	q := newDraw(t, harness.Shared(t), 1, &voucherv1.Voucher{TotalStock: 3, PayValue: 500, ActualValue: 900, MaxQuantity: 2})
	for field, changes := range map[string]*voucherv1.Voucher{
		"begin_time": {BeginTime: harness.In(2 * time.Hour)}, "admission": {Admission: waitlisted},
		"draw_source":  {DrawSource: "A friend's dice"},
		"actual_value": {ActualValue: 800}, "max_quantity": {MaxQuantity: 1}, "end_time": {EndTime: harness.In(2 * time.Hour)},
		"offer_window": {OfferWindow: durationpb.New(time.Second)}, "payment_window": {PaymentWindow: durationpb.New(time.Second)},
	} {
		harness.RequireReason(t, reason.TermsFixed, q.update(changes, field))
	}
	harness.RequireReason(t, reason.PriceFixed, q.update(&voucherv1.Voucher{PayValue: 600}, "pay_value"))
	requireInvalid(t, "voucher.per_user_limit", q.update(&voucherv1.Voucher{PerUserLimit: 1}, "per_user_limit"))
	harness.RequireReason(t, reason.TermsFixed, failure(q.s.Admin.Adjust(t.Context(), q.id, -1, harness.Unique("less"))))
	commitment := q.draw().GetCommitment()
	require.NoError(t, q.update(&voucherv1.Voucher{ActualValue: 1000, Subtitle: "More"}, "actual_value", "subtitle"))
	assert.Equal(t, commitment, q.draw().GetCommitment())

	q.closeEntries()
	assert.Contains(t, []reason.Reason{reason.InvalidArgument, reason.DrawAlreadyHeld},
		client.Reason(q.hold("a value that suits the operator")))
	q.awaitOffer("1")
	assert.Empty(t, q.draw().GetPublicValue())
}

func TestADrawThatIsPutOffAfterItsSeedWasShownGetsAnother(t *testing.T) {
	t.Parallel()
	q := newQueue(t, harness.Shared(t), &voucherv1.Voucher{TotalStock: 1, Admission: drawn, BeginTime: harness.In(-time.Minute)})
	testenv.Await(t, "the draw is held, with no entrant", func() bool { return q.draw().GetSeed() != "" })
	shown := q.draw()
	require.NoError(t, q.update(&voucherv1.Voucher{BeginTime: harness.In(time.Hour)}, "begin_time"))
	q.join("ann")
	assert.NotEqual(t, shown.GetCommitment(), q.draw().GetCommitment())
	assert.Equal(t, []any{"", int64(1)}, []any{q.draw().GetSeed(), q.draw().GetEntrants()})
}

func TestTheSeedIsSecretUntilTheDrawWhichACrashDoesNotChange(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Start(t, stack.Config{}, harness.WithProxy()), t.Context()
	q := newDraw(t, s, 8, &voucherv1.Voucher{TotalStock: 5})
	var seed string
	require.NoError(t, s.VoucherDB.QueryRowContext(ctx, "SELECT draw_seed FROM descriptions").Scan(&seed))
	require.NoError(t, q.update(&voucherv1.Voucher{Title: "Logged"}, "title"))
	summary := must(s.Internal.SummarizeLedger(ctx, &voucherv1.SummarizeLedgerRequest{VoucherId: q.id}))(t)
	require.Len(t, seed, 64)
	assert.NotContains(t,
		fmt.Sprint(q.draw(), s.Voucher(t, q.id), q.entry("1"), summary, s.Log(t, "voucher-svc-1"), s.Log(t, "order-svc-1")), seed)

	offers := s.Proxy.Trap("MakeOffers")
	q.closeEntries()
	assert.Len(t, q.offerByHand(), 2)
	for _, name := range []string{"voucher-svc-1", "order-svc-1"} {
		require.NoError(t, syscall.Kill(s.Info().Pids[name], syscall.SIGKILL))
	}
	offers.Open()
	ranked := recompute(t, q.draw())
	for _, ticket := range ranked[:5] {
		q.awaitOffer(fmt.Sprint(ticket))
	}
	assert.Equal(t, ranked[5:], q.tickets(true))
	s.AwaitCleanAudit(t, q.id)
}
