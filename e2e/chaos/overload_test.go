package chaos

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/e2e/chaos/internal/workload"
	"github.com/seckill/seckill/internal/scrape"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	maxCalls        = 8
	queueForOneSale = maxCalls * 3 / 4
)

var (
	purchasesInFlight = scrape.Of("seckill_calls_in_flight", `method="PlaceOrder"`)
	queuedPurchases   = scrape.Of("seckill_batch_queue_depth", `stage="decrement"`)
)

// jam is a sale whose row is locked, so that its buyers pile up.
type jam struct {
	*trial
	sale    int64
	unlock  func() error
	buyers  sync.WaitGroup
	waiting context.Context
	hangUp  context.CancelFunc
}

func newJam(t *testing.T) *jam {
	j := &jam{trial: newTrial(t, rig.Config{OrderArgs: []string{"--max-calls", fmt.Sprint(maxCalls)}})}
	j.sale = j.newSale(1000, time.Hour)
	tx, err := j.LockVoucher(t.Context(), j.sale)
	require.NoError(t, err)
	j.unlock = tx.Rollback
	j.waiting, j.hangUp = context.WithCancel(t.Context())
	t.Cleanup(j.buyers.Wait)
	return j
}

// join adds a buyer who keeps trying until hangUp.
func (j *jam) join(user string) {
	purchase := workload.Purchase(j.sale, user)
	j.buyers.Go(func() {
		for ; j.waiting.Err() == nil; time.Sleep(rig.Poll) {
			j.client.Do(j.waiting, purchase)
		}
	})
}

func TestOverloadShedsPurchasesAndSparesTheRest(t *testing.T) {
	t.Parallel()
	j := newJam(t)
	other := j.newSale(2, time.Hour)
	for i := range queueForOneSale {
		j.join(fmt.Sprint("early-", i))
	}
	testenv.Await(j, "a jam", func() bool { return j.Orders[0].Metric(purchasesInFlight) == queueForOneSale })
	order := j.succeed(workload.Purchase(other, "ann"))

	for i := range 2 * maxCalls {
		j.join(fmt.Sprint("late-", i))
	}
	// The row stays locked, so a call that waited for it could not end this way.
	var shed error
	testenv.Await(j, "OVERLOADED", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, shed = j.client.Orders[0].PlaceOrder(ctx, &orderv1.PlaceOrderRequest{VoucherId: j.sale, UserId: "bob"})
		return client.Reason(shed) == reason.Overloaded
	})
	assert.Positive(t, client.RetryDelay(shed))
	j.succeed(workload.Then(order, checker.Pay))
	assert.NoError(t, rig.Probe(t.Context(), j.Orders[0].Addr(), ""))
}

func TestCallersWhoLeaveTheQueueTakeNoStock(t *testing.T) {
	t.Parallel()
	const leavers = 4
	j := newJam(t)
	// Ann's batch is stuck at the row, and the others queue behind it.
	ann := workload.Purchase(j.sale, "ann")
	j.buyers.Go(func() { j.decide(ann) })
	j.awaitStatement(j.VoucherDB, "%SELECT%FOR UPDATE")
	for i := range leavers {
		j.join(fmt.Sprint("leaver-", i))
	}
	testenv.Await(j, "a queue", func() bool { return j.Orders[0].Metric(queuedPurchases) >= leavers })
	j.hangUp()
	testenv.Await(j, "the leavers to be gone", func() bool { return j.Orders[0].Metric(purchasesInFlight) == 1 })

	require.NoError(t, j.unlock())
	j.buyers.Wait()
	j.succeed(workload.Purchase(j.sale, "bob")) // whose turn comes after theirs
	assert.Len(t, j.verify().Vouchers[0].Ledger, 2, "only Ann and Bob stayed")
}
