package workload

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/provider"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// Treasury is the part of a shop that deals with its payment provider. It follows the manual's one rule, and
// remembers nothing of refunds. Only the provider's notices come again, until they are answered.
type Treasury struct {
	Client   *Client
	Provider *provider.Provider

	office []orderv1.OrderServiceClient // for the calls that are not recorded

	mu                    sync.Mutex
	payments, chargebacks map[string]checker.Call // the notices that are unanswered, by reference
}

// NewTreasury returns one with a provider of its own.
func NewTreasury(client *Client, seed uint64) *Treasury {
	return &Treasury{
		Client: client, Provider: provider.New(seed), office: slices.Clone(client.Orders),
		payments: map[string]checker.Call{}, chargebacks: map[string]checker.Call{},
	}
}

// charge takes a buyer's money, and returns the call that tells of it.
func (t *Treasury) charge(order checker.Call, amount int64) checker.Call {
	payment := Then(order, checker.Pay)
	payment.Request, payment.Amount = t.Provider.Charge(order.User, amount), &amount
	t.note(t.payments, payment, false)
	return payment
}

func (t *Treasury) note(notices map[string]checker.Call, payment checker.Call, answered bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	notices[payment.Request] = payment
	if answered {
		delete(notices, payment.Request)
	}
}

// heard notes the reply to a payment.
func (t *Treasury) heard(payment checker.Call) checker.Call {
	if payment.Recorded() {
		t.note(t.payments, payment, true)
	}
	return payment
}

// recordChargeback refunds all that is left of a paid order, as sent. It gives up at the first failure.
func (t *Treasury) recordChargeback(payment checker.Call) {
	t.note(t.chargebacks, payment, false)
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	payment.Replica = rand.N(len(t.office))
	reply, err := t.office[payment.Replica].GetOrder(ctx, &orderv1.GetOrderRequest{PaymentRef: payment.Request})
	if err != nil {
		return
	}
	o, refund := reply.GetOrder(), Then(payment, checker.Refund)
	refund.Units, refund.Amount = new(o.GetQuantity()-o.GetRefundedQuantity()), new(o.GetPaidAmount()-o.GetRefundedAmount())
	refund.AlreadySent = true
	if *refund.Units == 0 && *refund.Amount == 0 || t.Client.Do(ctx, refund).Outcome == checker.OK {
		t.note(t.chargebacks, payment, true)
	}
}

// sendRefunds is the one rule, for one page. The shop crashes between sending and confirming once in so many times.
func (t *Treasury) sendRefunds(atOnce, crashOneIn int) (idle bool) {
	orders := t.office[rand.N(len(t.office))]
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	due, err := orders.ListRefunds(ctx, &orderv1.ListRefundsRequest{State: orderv1.RefundState_REFUND_STATE_DUE, PageSize: 200})
	var senders errgroup.Group
	senders.SetLimit(atOnce)
	for _, r := range due.GetRefunds() {
		senders.Go(func() error {
			sent, err := t.Provider.Refund(r.GetId(), r.GetPaymentRef(), r.GetAmount())
			if errors.Is(err, provider.ErrDown) || rand.N(crashOneIn) == 0 {
				return nil
			}
			_, err = orders.ConfirmRefund(ctx, &orderv1.ConfirmRefundRequest{RefundId: r.GetId(), ProviderRef: sent})
			return err
		})
	}
	return senders.Wait() == nil && err == nil && len(due.GetRefunds()) == 0
}

// refuseUnmatched is the person who sends back what has matched no order.
func (t *Treasury) refuseUnmatched() (idle bool) {
	orders := t.office[rand.N(len(t.office))]
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	unmatched, err := orders.ListUnmatchedPayments(ctx, &orderv1.ListUnmatchedPaymentsRequest{PageSize: 200})
	var refusals errgroup.Group
	refusals.SetLimit(8)
	for _, p := range unmatched.GetPayments() {
		refusals.Go(func() error { // it is listed again if this fails
			_, err := orders.RefusePayment(ctx, &orderv1.RefusePaymentRequest{PaymentRef: p.GetPaymentRef()})
			return err
		})
	}
	return refusals.Wait() == nil && err == nil && len(unmatched.GetPayments()) == 0
}

// CatchUp works off some of what the crowd has left, and says what there was. That is empty at the end.
func (t *Treasury) CatchUp() (left []string) {
	t.mu.Lock()
	payments, chargebacks := maps.Clone(t.payments), maps.Clone(t.chargebacks)
	t.mu.Unlock()
	var notices errgroup.Group
	notices.SetLimit(64)
	for _, payment := range payments {
		notices.Go(func() error {
			t.heard(within(deadline, func(ctx context.Context) checker.Call { return t.Client.Do(ctx, payment) }))
			return nil
		})
	}
	for _, payment := range chargebacks {
		notices.Go(func() error {
			t.recordChargeback(payment)
			return nil
		})
	}
	_ = notices.Wait() // none fails
	left = slices.Concat(slices.Collect(maps.Keys(payments)), slices.Collect(maps.Keys(chargebacks)))
	if !t.refuseUnmatched() {
		left = append(left, "unmatched payments")
	}
	if !t.sendRefunds(64, 1000) {
		left = append(left, "refunds")
	}
	return left
}
