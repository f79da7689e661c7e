package chaos

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// smallPool is the number of connections that the Kubernetes manifests give a replica.
const smallPool = 8

var withSmallPool = []string{"--mysql-max-connections", fmt.Sprint(smallPool)}

// rareOrders returns the nth of the lists that match few of a past sale's orders: by each rare status, in one of the sales or in all.
func rareOrders(n int64, sales []int64) *orderv1.ListOrdersRequest {
	statuses := [...]orderv1.OrderStatus{
		orderv1.OrderStatus_ORDER_STATUS_REFUNDING, orderv1.OrderStatus_ORDER_STATUS_UNPAID, orderv1.OrderStatus_ORDER_STATUS_CANCELLED}
	request := &orderv1.ListOrdersRequest{AllUsers: true, Status: statuses[n%3], PageSize: 1000}
	if n%2 == 0 {
		request.VoucherId = sales[n/2%int64(len(sales))]
	}
	return request
}

// trade requires that a purchase, a payment, a cancellation and the return of its unit all succeed.
func trade(t *testing.T, s *harness.Stack, sale int64) {
	t.Helper()
	before := s.Voucher(t, sale).GetRemainingStock()
	_, err := s.Backend.Pay(t.Context(), s.Buy(t, sale).GetId(), harness.Unique("payment"))
	require.NoError(t, err)
	_, err = s.Backend.Cancel(t.Context(), s.Buy(t, sale).GetId())
	require.NoError(t, err)
	testenv.Await(t, "the unit is back", func() bool { return s.Voucher(t, sale).GetRemainingStock() == before-1 })
}

// runningStatements counts what the order database is working on for others, if it began at least so many seconds ago.
func runningStatements(t testing.TB, s *harness.Stack, seconds int) int {
	return harness.Count(t, s.OrderDB, "SELECT COUNT(*)"+harness.FromOtherConnections+" AND info LIKE '%SELECT%' AND time >= ?", seconds)
}

// A service that only drops the connection leaves MySQL to read on, and starts another statement in its place.
func TestAbandonedReadsDoNotPileUpInMySQL(t *testing.T) {
	t.Parallel()
	const listers, calls, deadline = 8, 400, 20 * time.Millisecond
	s := harness.Start(t, stack.Config{OrderArgs: withSmallPool})
	past := []int64{s.FillSale(t, harness.PastSale{Orders: 60_000, Unpaid: 3, Cancelled: 3, Refunding: 3})}
	sale := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 100})

	var made atomic.Int64
	stopListing := repeat(t.Context(), listers, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, deadline)
		defer cancel()
		_, _ = s.Admin.ListOrders(ctx, rareOrders(made.Add(1), past))
		<-ctx.Done()
	})
	defer stopListing()
	testenv.Await(t, "the listers have made their calls", func() bool {
		require.LessOrEqual(t, runningStatements(t, s, 0), smallPool, "MySQL runs more statements than order-svc has connections")
		return made.Load() >= calls
	})
	trade(t, s, sale)

	stopListing()
	testenv.Await(t, "MySQL has finished the abandoned reads", func() bool { return runningStatements(t, s, 1) == 0 })
	listed, err := s.Admin.ListOrders(t.Context(), rareOrders(0, past))
	require.NoError(t, err)
	assert.Len(t, listed.GetOrders(), 3, "a patient caller gets the whole answer")
}

// slowReads delays each statement that names a past sale, and notes how many it has held at once.
type slowReads struct {
	on         atomic.Bool
	mu         sync.Mutex
	held, most int
}

// pastSaleIDs begins the id of every past sale, and is in no other statement.
const pastSaleIDs = "987654321"

func (r *slowReads) delay(statement string) {
	if r.on.Load() && strings.Contains(statement, pastSaleIDs) {
		r.add(1)
		time.Sleep(100 * time.Millisecond)
		r.add(-1)
	}
}

func (r *slowReads) add(statements int) (most int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held += statements
	r.most = max(r.most, r.held)
	return r.most
}

func (r *slowReads) mostAtOnce() int { return r.add(0) }

func TestSlowReadsLeaveConnectionsForTheSale(t *testing.T) {
	t.Parallel()
	const auditors, listers = smallPool + 2, 4
	var orders, vouchers slowReads
	s := harness.Start(t, stack.Config{
		OrderDSN:   harness.TappedDatabase(t, testenv.Orders, orders.delay),
		VoucherDSN: harness.TappedDatabase(t, testenv.Vouchers, vouchers.delay),
		OrderArgs:  withSmallPool, VoucherArgs: withSmallPool,
	})
	sale := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 100})
	harness.Exec(t, s.VoucherDB, "ALTER TABLE creation_claims AUTO_INCREMENT = "+pastSaleIDs+"000")
	var past []int64 // one for each auditor, so that none can share a result
	for range auditors {
		past = append(past, s.FillSale(t, harness.PastSale{Orders: 50, Unpaid: 3, Cancelled: 3, Refunding: 3}))
	}
	orders.on.Store(true)
	vouchers.on.Store(true)

	var audits, lists, cleanAudits atomic.Int64
	defer repeat(t.Context(), auditors, func(ctx context.Context) {
		response, err := s.Admin.AuditVoucher(ctx, &orderv1.AuditVoucherRequest{VoucherId: past[audits.Add(1)%auditors]})
		if response.GetAudit().GetConsistent() {
			cleanAudits.Add(1)
		}
		backOff(ctx, err)
	})()
	defer repeat(t.Context(), listers, func(ctx context.Context) {
		_, err := s.Admin.ListOrders(ctx, rareOrders(lists.Add(1), past))
		backOff(ctx, err)
	})()

	testenv.Await(t, "an audit gets through", func() bool {
		require.Less(t, orders.mostAtOnce(), smallPool, "readers took all of order-svc's connections")
		require.Less(t, vouchers.mostAtOnce(), smallPool, "readers took all of voucher-svc's connections")
		return cleanAudits.Load() > 0
	})
	require.Positive(t, min(orders.mostAtOnce(), vouchers.mostAtOnce()), "no read was slowed")
	trade(t, s, sale)
}
