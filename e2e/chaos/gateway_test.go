package chaos

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/e2e/chaos/internal/workload"
	"github.com/seckill/seckill/internal/overhttp"
	"github.com/seckill/seckill/internal/testenv"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

func TestASaleThroughTheGatewayWhileEachProcessIsKilled(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, rig.Config{OrderReplicas: 2, VoucherReplicas: 1})
	gateway := tr.StartGateway(t)
	conn := overhttp.New(gateway.Addr(), rig.AdminKey)
	defer conn.Close()
	tr.treasury = workload.NewTreasury(tr.client, 1) // whose lists stay on gRPC
	for i := range tr.client.Orders {
		tr.client.Orders[i] = orderv1.NewOrderServiceClient(conn)
	}
	count := func(is func(checker.Call) bool) (calls int) {
		for _, call := range tr.client.History() {
			if is(call) {
				calls++
			}
		}
		return calls
	}
	awaitMore := func(what string, more int, is func(checker.Call) bool) {
		before := count(is)
		testenv.Await(tr, what, func() bool { return count(is) >= before+more })
	}
	sold := func(call checker.Call) bool { return call.Op == checker.Place && call.Outcome == checker.OK }

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	crowd := &workload.Crowd{Client: tr.client, Treasury: tr.treasury, Seed: 1, Buyers: 48, Pause: 50 * time.Millisecond}
	running.Go(func() { crowd.Run(ctx) })
	awaitMore("the first orders", 50, sold)
	for _, victim := range []*rig.Replica{gateway, tr.Orders[0], tr.Vouchers[0], gateway} {
		victim.Kill()
		awaitMore("calls without "+victim.Name, 100, func(checker.Call) bool { return true })
		require.NoError(t, victim.Restart(t.Context()))
		awaitMore("orders after the return of "+victim.Name, 50, sold)
	}
	stop()
	running.Wait()
	tr.verify()
}
