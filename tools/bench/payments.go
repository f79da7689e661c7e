package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// payments measures callers who each pay an order that was placed beforehand.
func (t *trial) payments(ctx context.Context) (run, error) {
	enoughFor := func(d time.Duration) int { return t.Callers + int(d.Seconds()*float64(t.MaxPaymentRate)) }
	forWarmUp := enoughFor(t.warmUpTime())
	_, placed, err := t.sellOut(ctx, forWarmUp+enoughFor(t.Duration))
	if err != nil {
		return run{}, err
	}
	unpaid := placed.ids
	// Buyers do not pay in the order that they bought, and neighbouring rows would flatter the database.
	rand.Shuffle(len(unpaid), func(i, j int) { unpaid[i], unpaid[j] = unpaid[j], unpaid[i] })

	shop := newTill(t)
	if _, err := shop.pay(ctx, unpaid[:forWarmUp], t.warmUpTime()); err != nil {
		return run{}, fmt.Errorf("warm up: %w", err)
	}
	unpaid = unpaid[forWarmUp:]
	r, err := t.observe(ctx, func() (*load.Result, error) { return shop.pay(ctx, unpaid, t.Duration) })
	if err != nil {
		return run{}, err
	}
	if r.Outcomes[load.OK] == len(unpaid) {
		return run{}, fmt.Errorf("all %d orders were paid before the run's end; raise --max-payment-rate", len(unpaid))
	}
	return r, shop.audit(ctx)
}

// till pays orders, and remembers the payments that were confirmed.
type till struct {
	trial *trial

	mu   sync.Mutex
	refs map[int64]string // by order id
}

func newTill(t *trial) *till { return &till{trial: t, refs: map[int64]string{}} }

// pay ends after length, or sooner if every order is paid.
func (s *till) pay(ctx context.Context, orderIDs []int64, length time.Duration) (*load.Result, error) {
	orders, refs := s.trial.system.orders(), randomIDs(rand.Uint64())
	pace := load.Config{Callers: s.trial.Callers, Calls: len(orderIDs), Duration: length}
	return s.trial.drive(ctx, pace, []reason.Reason{load.OK}, func(ctx context.Context, i int) error {
		ref := refs.at(i)
		_, err := orders.PayOrder(ctx, &orderv1.PayOrderRequest{
			OrderId: orderIDs[i], PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: ref, Amount: proto.Int64(price),
		})
		if err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.refs[orderIDs[i]] = ref
		}
		return err
	})
}

// audit checks that the payments stored are those that were confirmed, each on its own order.
func (s *till) audit(ctx context.Context) error {
	orders := orderv1.NewOrderServiceClient(s.trial.system.(*ours).orderAdmin)
	request := &orderv1.ListOrdersRequest{Status: orderv1.OrderStatus_ORDER_STATUS_PAID, PageSize: page.MaxSize}
	stored := 0
	for o, err := range page.Items(ctx, orders.ListOrders, request, &request.PageToken, (*orderv1.ListOrdersResponse).GetOrders) {
		if err != nil {
			return err
		}
		if confirmed, ok := s.refs[o.GetId()]; !ok || o.GetPaymentRef() != confirmed {
			return fmt.Errorf("order %d has the payment %q stored, but %q was confirmed", o.GetId(), o.GetPaymentRef(), confirmed)
		}
		stored++
	}
	if stored != len(s.refs) {
		return fmt.Errorf("%d orders are stored as paid, but %d payments ended OK", stored, len(s.refs))
	}
	return nil
}
