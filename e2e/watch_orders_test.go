package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestWaitingBuyersCostOneReaderOfTheFeed(t *testing.T) {
	t.Parallel()
	const buyers = 50
	var looks, others atomic.Int64
	orderDSN := harness.TappedDatabase(t, testenv.Orders, func(statement string) {
		if strings.Contains(statement, "id, published_through, SYSDATE(6)") {
			looks.Add(1)
		} else if strings.Contains(statement, "waiting-buyer") {
			others.Add(1)
		}
	})
	s := harness.Start(t, stack.Config{OrderDSN: orderDSN})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	s.AwaitSettled(t, s.Buy(t, id).GetVoucherId())
	assert.Zero(t, looks.Load(), "nobody watches")

	began := time.Now()
	var last grpc.ServerStreamingClient[orderv1.WatchOrdersResponse]
	for i := range buyers {
		last = must(s.SignIn(t, fmt.Sprint("waiting-buyer-", i)).WatchOrders(t.Context(), &orderv1.WatchOrdersRequest{}))(t)
		assert.Empty(t, must(last.Recv())(t).GetOrders())
	}
	testenv.Await(t, "the feed has been looked at thrice", func() bool { return looks.Load() >= 3 })
	assert.LessOrEqual(t, looks.Load(), 2+int64(time.Since(began)/(500*time.Millisecond)))
	assert.Zero(t, others.Load())

	next := func() (orders []*orderv1.Order) {
		for len(orders) == 0 {
			orders = must(last.Recv())(t).GetOrders()
		}
		return orders
	}
	must(s.Backend.Place(t.Context(), id, "waiting-buyer-0", "click"))(t)
	own := must(s.Backend.Place(t.Context(), id, fmt.Sprint("waiting-buyer-", buyers-1), "click"))(t)
	harness.RequireSame(t, &orderv1.WatchOrdersResponse{Orders: []*orderv1.Order{own}}, &orderv1.WatchOrdersResponse{Orders: next()})
	bringDeadlinesForward(t, s, "voucher_id = ?", id)
	assert.Equal(t, orderv1.CancelReason_CANCEL_REASON_EXPIRED, next()[0].GetCancelReason())
}
