package chaos

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

type voucherStream = grpc.ServerStreamingClient[voucherv1.WatchVoucherResponse]

// dialVouchers returns a client with a connection of its own, and the usual window, which does not grow.
func dialVouchers(t testing.TB, s *harness.Stack) harness.Client {
	conn, err := client.Dial(client.Config{Addrs: s.Info().VoucherAddrs}, grpc.WithStaticStreamWindowSize(64<<10))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return harness.NewClient(nil, []*grpc.ClientConn{conn})
}

// watch opens a stream and reads its first message. A watcher that then leaves it alone is stalled.
func watch(ctx context.Context, watcher harness.Client, voucher int64) (voucherStream, error) {
	stream, err := watcher.WatchVoucher(ctx, &voucherv1.WatchVoucherRequest{VoucherId: voucher})
	if err == nil {
		_, err = stream.Recv()
	}
	return stream, err
}

func openWatches(t testing.TB, s *harness.Stack) int {
	return int(harness.Metric(t, s.Info().VoucherMetricsAddrs, "seckill_calls_in_flight", `method="WatchVoucher"`))
}

// sellSlowly changes a voucher often enough that its watchers are sent all the messages they can get.
func sellSlowly(t testing.TB, s *harness.Stack, sale int64) (stop func()) {
	return repeat(t.Context(), 1, func(ctx context.Context) {
		_, err := s.Backend.Place(t.Context(), sale, harness.Unique("user"), "click")
		assert.NoError(t, err)
		pause(ctx, 100*time.Millisecond)
	})
}

func TestStalledWatchersAreDroppedAndTheOthersGoOn(t *testing.T) {
	t.Parallel()
	const stalled = 20
	s := harness.Start(t, stack.Config{VoucherArgs: []string{"--default-deadline", "2s"}}) // which shortens its patience
	// The longest rules fill a stream's buffers in a dozen messages.
	sale := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1_000_000, Rules: strings.Repeat("券", 4096)})
	asleep := dialVouchers(t, s)
	for range stalled {
		_, err := watch(t.Context(), asleep.As(s.Token(t, harness.Unique("user"))), sale)
		require.NoError(t, err)
	}
	awake, err := watch(t.Context(), dialVouchers(t, s).As(s.Token(t, "ann")), sale)
	require.NoError(t, err)
	seen := func() int64 {
		message, err := awake.Recv()
		require.NoError(t, err, "a watcher that reads was dropped")
		return message.GetVoucher().GetRemainingStock()
	}

	defer sellSlowly(t, s, sale)()
	testenv.Await(t, "the stalled watchers are dropped", func() bool { seen(); return openWatches(t, s) == 1 })
	remaining := s.Voucher(t, sale).GetRemainingStock()
	testenv.Await(t, "the other sees a later sale", func() bool { return seen() < remaining })
}

func TestOneBuyerCannotTakeEveryStream(t *testing.T) {
	t.Parallel()
	const streams = 512
	s := harness.Start(t, stack.Config{VoucherArgs: []string{"--max-calls", "512"}})
	sale := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})

	greedy := dialVouchers(t, s).As(s.Token(t, "greedy"))
	outcomes := harness.Crowd(streams, 8, func(int) error {
		_, err := watch(t.Context(), greedy, sale)
		return err
	})
	assert.Positive(t, outcomes[harness.OK])
	assert.Positive(t, outcomes[reason.Overloaded]+outcomes[reason.RateLimited], "%v", outcomes)
	assert.LessOrEqual(t, openWatches(t, s), streams/8)
	_, err := watch(t.Context(), s.SignIn(t, "ann"), sale)
	assert.NoError(t, err)
}
