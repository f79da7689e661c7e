package e2e

import (
	"context"
	"math"
	"strings"
	"sync/atomic"
	"syscall"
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

type watcher = grpc.ServerStreamingClient[voucherv1.WatchVoucherResponse]

// watch opens a stream that ends with the test, or when its patience does.
func watch(t *testing.T, c voucherv1.VoucherServiceClient, voucherID int64) watcher {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	t.Cleanup(cancel)
	return must(c.WatchVoucher(ctx, &voucherv1.WatchVoucherRequest{VoucherId: voucherID}, grpc.WaitForReady(true)))(t)
}

// readUntil returns the first voucher that matches, and how many messages that took.
func readUntil(t *testing.T, w watcher, matches func(*voucherv1.Voucher) bool) (message *voucherv1.WatchVoucherResponse, read int) {
	t.Helper()
	for read = 1; ; read++ {
		message = must(w.Recv())(t)
		if matches(message.GetVoucher()) {
			return message, read
		}
	}
}

func inState(state voucherv1.VoucherState) func(*voucherv1.Voucher) bool {
	return func(v *voucherv1.Voucher) bool { return v.GetState() == state }
}

func TestWatchFollowsASale(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, BeginTime: harness.In(time.Hour)})
	w := watch(t, s.SignIn(t, harness.Unique("user")), id)
	first := must(w.Recv())(t)
	harness.RequireSame(t, s.Voucher(t, id), first.GetVoucher())
	assert.WithinDuration(t, time.Now(), first.GetServerTime().AsTime(), testenv.Patience)

	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, BeginTime: harness.In(600 * time.Millisecond)}, "begin_time"))(t)
	opened, _ := readUntil(t, w, inState(voucherv1.VoucherState_VOUCHER_STATE_ON_SALE))
	assert.False(t, opened.GetServerTime().AsTime().Before(opened.GetVoucher().GetBeginTime().AsTime()))

	order := s.Buy(t, id)
	readUntil(t, w, inState(voucherv1.VoucherState_VOUCHER_STATE_SOLD_OUT))
	must(s.Backend.Cancel(t.Context(), order.GetId()))(t)
	readUntil(t, w, func(v *voucherv1.Voucher) bool { return v.GetRemainingStock() == 1 })

	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Hidden: true}, "hidden"))(t)
	harness.RequireReason(t, reason.NotFound, endOf(w))
	harness.RequireReason(t, reason.NotFound, endOf(watch(t, s.Admin, math.MaxInt64)))
}

func TestWatchersShareOneQuery(t *testing.T) {
	const watchers, pollInterval = 5000, 250 * time.Millisecond
	var reads atomic.Int64
	voucherDSN := harness.TappedDatabase(t, testenv.Vouchers, func(statement string) {
		if strings.HasPrefix(statement, "SELECT") {
			reads.Add(1)
		}
	})
	s := harness.Start(t, stack.Config{VoucherDSN: voucherDSN})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	require.NoError(t, s.Kill("order-svc-1")) // its reconciler reads too

	began, readsBefore := time.Now(), reads.Load()
	streams := make([]watcher, watchers)
	for i := range streams {
		streams[i] = watch(t, s.Viewer, id)
	}
	for _, w := range streams {
		must(w.Recv())(t)
	}
	harness.Exec(t, s.VoucherDB, "UPDATE vouchers SET paused = TRUE")
	for _, w := range streams {
		readUntil(t, w, (*voucherv1.Voucher).GetPaused)
	}

	// Beyond the polls: the first watcher's own read, a poll at the very start, and the dead reconciler's last.
	assert.LessOrEqual(t, reads.Load()-readsBefore, int64(time.Since(began)/pollInterval)+3)
}

func TestSlowWatcherDelaysNobody(t *testing.T) {
	t.Parallel()
	const changes = 14 // of 16 KiB each: more than both ends of a stream buffer
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{Rules: strings.Repeat("🍲", 4096)})
	conn := must(client.Dial(client.Config{Addrs: s.Info().VoucherAddrs[:1], Credential: s.Info().Keys.Viewer},
		grpc.WithStaticStreamWindowSize(1<<16)))(t)
	defer conn.Close()
	slow, fast := watch(t, voucherv1.NewVoucherServiceClient(conn), id), watch(t, s.Viewer.At(0), id)
	must(slow.Recv())(t)

	for stock := range int64(changes) {
		must(s.Admin.Adjust(t.Context(), id, 1, harness.Unique("restock")))(t)
		readUntil(t, fast, func(v *voucherv1.Voucher) bool { return v.GetTotalStock() == stock+1 })
	}

	_, read := readUntil(t, slow, func(v *voucherv1.Voucher) bool { return v.GetTotalStock() == changes })
	assert.Less(t, read, changes, "the slow watcher must skip ahead")
}

func TestABuyerHasASmallShareOfTheStreams(t *testing.T) {
	t.Parallel()
	const share = 16
	s := harness.Shared(t)
	id, user := s.NewVoucher(t, &voucherv1.Voucher{}), harness.Unique("user")
	phone, laptop := s.SignIn(t, user).At(0), s.SignIn(t, user).At(0)
	ctx, closeOne := context.WithCancel(t.Context())
	defer closeOne()
	must(must(phone.WatchVoucher(ctx, &voucherv1.WatchVoucherRequest{VoucherId: id}))(t).Recv())(t)
	for range share - 1 {
		must(watch(t, phone, id).Recv())(t)
	}

	refused := watch(t, laptop, id)
	err := failure(refused.Recv())
	harness.RequireReason(t, reason.RateLimited, err)
	assert.Positive(t, client.RetryDelay(err))
	assert.Equal(t, []string{"RATE_LIMITED"}, refused.Trailer().Get("seckill-reason"))

	must(watch(t, s.SignIn(t, harness.Unique("user")).At(0), id).Recv())(t)
	for range share + 1 { // a key stands for many users
		must(watch(t, s.Backend.At(0), id).Recv())(t)
	}
	closeOne()
	testenv.Await(t, "the closed stream's place is free", func() bool { return failure(watch(t, laptop, id).Recv()) == nil })
}

func TestStreamsEndAtShutdown(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{VoucherArgs: []string{"--drain-timeout=1h"}})
	w := watch(t, s.Viewer, s.NewVoucher(t, &voucherv1.Voucher{}))
	must(w.Recv())(t)
	stopped := s.Info().Pids["voucher-svc-1"]

	require.NoError(t, s.Signal("voucher-svc-1", syscall.SIGTERM))

	err := endOf(w)
	harness.RequireReason(t, reason.Unavailable, err)
	assert.ErrorContains(t, err, "stopping")
	testenv.Await(t, "the replica has exited and been replaced", func() bool { return s.Info().Pids["voucher-svc-1"] != stopped })
}

func endOf(w watcher) error {
	for {
		if _, err := w.Recv(); err != nil {
			return err
		}
	}
}
