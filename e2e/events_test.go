package e2e

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func told(events []*orderv1.OrderEvent, _ string) []string {
	return xslices.Map(events, func(e *orderv1.OrderEvent) string {
		return strings.TrimSpace(strings.TrimPrefix(e.GetType().String(), "ORDER_EVENT_TYPE_") + " " + e.GetActor())
	})
}

func TestAHistoryHasEachStepOnceWithItsActorAndTheOrderAsItStood(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Shared(t), t.Context()
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, PayValue: 800, Currency: "EUR"})
	stood := []*orderv1.Order{s.Buy(t, voucher)}
	id, buyer, ref := stood[0].GetId(), s.SignIn(t, stood[0].GetUserId()), harness.Unique("payment")
	for _, step := range []func() (*orderv1.Order, error){
		func() (*orderv1.Order, error) { return s.Backend.Pay(ctx, id, ref) },
		func() (*orderv1.Order, error) { return buyer.AskRefund(ctx, id, "first") },
		func() (*orderv1.Order, error) { return s.Admin.Resolve(ctx, id, "first", deny) },
		func() (*orderv1.Order, error) { return s.Backend.AskRefund(ctx, id, "second") },
		func() (*orderv1.Order, error) { return s.Admin.Resolve(ctx, id, "second", approve) },
	} {
		must(step())(t)
		stood = append(stood, must(step())(t))
		harness.RequireReason(t, reason.WrongOrderStatus, failure(s.Backend.Cancel(ctx, id)))
	}

	events, cursor := s.AwaitEvents(t, len(stood), &orderv1.ListOrderEventsRequest{OrderId: id, PageSize: 2})
	require.Equal(t, []string{
		"PLACED", "PAID backend-keys[0]", "REFUND_REQUESTED buyer", "REFUND_DENIED admin-keys[0]",
		"REFUND_REQUESTED backend-keys[0]", "REFUNDED admin-keys[0]",
	}, told(events, cursor))
	for i, event := range events {
		stood[i].RedeemCode = ""
		harness.RequireSame(t, stood[i], event.GetOrder())
		assert.EqualValues(t, i+1, event.GetOrder().GetVersion())
	}
	page := must(s.Backend.ListOrderEvents(ctx, &orderv1.ListOrderEventsRequest{
		VoucherId: voucher, BeginTime: stood[0].GetCreateTime(),
	}))(t)
	for _, event := range page.GetEvents() {
		assert.Empty(t, event.GetOrder().GetRedeemCode())
	}
}

func TestTheSweepAndTheReconcilerTellToo(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, PaymentWindow: durationpb.New(time.Second)})
	watch := must(s.Backend.WatchOrderEvents(t.Context(), &orderv1.WatchOrderEventsRequest{
		VoucherId: voucher, BeginTime: timestamppb.Now(),
	}))(t)
	require.NotEmpty(t, must(watch.Recv())(t).GetNextCursor())

	takeUnit(t, s, voucher, harness.Unique("user"))

	var events []*orderv1.OrderEvent
	for len(events) < 2 {
		events = append(events, must(watch.Recv())(t).GetEvents()...)
	}
	assert.Equal(t, []string{"PLACED", "EXPIRED system"}, told(events, ""))
}

func TestStatsFollowASaleOverAllReplicas(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Shared(t), t.Context()
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 30, PayValue: 800, Currency: "EUR"})
	assert.Len(t, s.AwaitTrueStats(t, voucher).GetStatuses(), len(orderv1.OrderStatus_name)-1)
	require.Equal(t, outcomes{harness.OK: 30, reason.SoldOut: 70}, harness.Crowd(100, 20, func(int) error {
		return failure(s.Backend.Place(ctx, voucher, harness.Unique("user"), "click"))
	}))
	for i, o := range s.Orders(t, voucher)[:10] {
		if i < 3 {
			must(s.Backend.Cancel(ctx, o.GetId()))(t)
			continue
		}
		must(s.Backend.Pay(ctx, o.GetId(), harness.Unique("payment")))(t)
		if i < 5 {
			must(s.Backend.Redeem(ctx, o.GetId(), "till"))(t)
		}
	}

	stats := s.AwaitTrueStats(t, voucher)
	assert.True(t, stats.GetComplete())
	assert.Equal(t, "EUR", stats.GetCurrency())
	testenv.Await(t, "the refusals are counted", func() bool { return s.Stats(t, voucher).GetRefusals()["SOLD_OUT"] == 70 })
	harness.RequireReason(t, reason.NotFound, failure(s.Viewer.GetSaleStats(ctx, &orderv1.GetSaleStatsRequest{VoucherId: 1 << 40})))
}

func TestABadRequestForEventsNamesItsField(t *testing.T) {
	t.Parallel()
	s, other := harness.Shared(t), harness.Start(t, stack.Config{})
	_, foreign := other.AwaitEvents(t, 0, &orderv1.ListOrderEventsRequest{})
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	s.Buy(t, voucher)
	s.Buy(t, voucher)
	pageToken := must(s.Viewer.ListOrders(t.Context(), &orderv1.ListOrdersRequest{VoucherId: voucher, PageSize: 1}))(t).GetNextPageToken()

	for want, request := range map[string]*orderv1.ListOrderEventsRequest{
		"cursor belongs to another installation": {Cursor: foreign},
		"cursor is not a next_cursor":            {Cursor: foreign[1:]},
		"cursor is not a next_cursor of":         {Cursor: pageToken},
		"types is 99":                            {Types: []orderv1.OrderEventType{1, 99}},
		"types has 101 entries":                  {Types: slices.Repeat([]orderv1.OrderEventType{1}, 101)},
		"order_id must be":                       {OrderId: -1},
		"page_size must not":                     {PageSize: -1},
		"begin_time must be in the years":        {BeginTime: &timestamppb.Timestamp{Seconds: -1}},
		"end_time must not be before":            {BeginTime: harness.In(time.Hour), EndTime: harness.In(0)},
	} {
		_, err := s.Viewer.ListOrderEvents(t.Context(), request)
		harness.RequireReason(t, reason.InvalidArgument, err)
		assert.ErrorContains(t, err, want)

		var same orderv1.WatchOrderEventsRequest
		require.NoError(t, proto.Unmarshal(must(proto.Marshal(request))(t), &same))
		assert.ErrorContains(t, failure(must(s.Viewer.WatchOrderEvents(t.Context(), &same))(t).Recv()), want)
	}
}

func TestRetentionRefusesAnOldCursorAndStreamsAreBounded(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderArgs: []string{"--event-retention=1s"}})
	_, cursor := s.AwaitEvents(t, 0, &orderv1.ListOrderEventsRequest{})
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	s.Buy(t, voucher)
	testenv.Await(t, "the cursor has expired", func() bool {
		_, err := s.Viewer.ListOrderEvents(t.Context(), &orderv1.ListOrderEventsRequest{Cursor: cursor})
		return client.Reason(err) == reason.CursorExpired && status.Code(err) == codes.OutOfRange
	})
	s.AwaitTrueStats(t, voucher)

	watch := func(ctx context.Context) error {
		return failure(must(s.Viewer.WatchOrderEvents(ctx, &orderv1.WatchOrderEventsRequest{}))(t).Recv())
	}
	crowd, leave := context.WithCancel(t.Context())
	require.Equal(t, outcomes{harness.OK: 64, reason.Overloaded: 1}, harness.Crowd(65, 1, func(int) error { return watch(crowd) }))
	leave()
	testenv.Await(t, "there is room again", func() bool { return watch(t.Context()) == nil })
}

func TestTheExampleConsumerResumesFromItsCursor(t *testing.T) {
	t.Parallel()
	s, dir := harness.Start(t, stack.Config{}), t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-o", dir, "../examples/consumer")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as `make build`, whose packages are compiled already
	built, err := build.CombinedOutput()
	require.NoError(t, err, "%s", built)
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})

	for range 2 { // each life sees one order: the one that was placed since the last
		order := s.Buy(t, voucher)
		_, cursor := s.AwaitEvents(t, 1, &orderv1.ListOrderEventsRequest{OrderId: order.GetId()})
		ctx, kill := context.WithTimeout(t.Context(), testenv.Patience)
		consumer := exec.CommandContext(ctx, "./consumer", "-addr", s.Info().OrderAddrs[0])
		consumer.Dir, consumer.Env = dir, []string{"SECKILL_KEY=" + s.Info().Keys.Viewer}
		printed := bufio.NewReader(must(consumer.StdoutPipe())(t))
		require.NoError(t, consumer.Start())
		assert.Contains(t, must(printed.ReadString('\n'))(t), `ORDER_EVENT_TYPE_PLACED "`+order.GetUserId()+`"`)
		testenv.Await(t, "the cursor is stored", func() bool {
			stored, _ := os.ReadFile(filepath.Join(dir, "cursor.txt"))
			return string(stored) == cursor+"\n"
		})
		kill()
		require.Error(t, consumer.Wait())
	}
}
