package workload

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/internal/webhooksecret"
	"github.com/seckill/seckill/internal/xslices"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	// streamLife is how long the reader stays with one replica.
	streamLife = 2 * time.Second
	// The endpoint is down for the last second of every ten, and refuses one request in fifty otherwise.
	outagePeriod, outageLength = 10 * time.Second, time.Second
	refuseOneIn                = 50
)

// Audience is a reader of the feed and an unreliable webhook endpoint.
type Audience struct {
	// OrderArgs point order-svc at the endpoint.
	OrderArgs []string

	t        testing.TB
	verifier *standard.Webhook
	began    time.Time

	mu       sync.Mutex
	told     checker.Told
	reliable bool
}

// NewAudience starts the endpoint.
func NewAudience(t testing.TB) *Audience {
	secret := webhooksecret.New()
	verifier, err := standard.NewWebhook(secret)
	require.NoError(t, err)
	a := &Audience{
		t: t, verifier: verifier, began: time.Now(), told: checker.Told{Webhooks: map[checker.Standing]bool{}},
	}
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	a.OrderArgs = []string{"--webhook-urls", server.URL, "--webhook-secrets", secret}
	return a
}

func (a *Audience) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil { // its sender was killed
		response.WriteHeader(http.StatusBadRequest)
		return
	}
	var payload struct{ Data json.RawMessage }
	var event orderv1.OrderEvent
	assert.NoError(a.t, a.verifier.Verify(body, request.Header))
	assert.NoError(a.t, json.Unmarshal(body, &payload))
	assert.NoError(a.t, protojson.Unmarshal(payload.Data, &event))

	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.reliable && (time.Since(a.began)%outagePeriod > outagePeriod-outageLength || rand.N(refuseOneIn) == 0) {
		response.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	a.told.Webhooks[standing(&event)] = true
}

// Mend makes the endpoint accept everything from now on.
func (a *Audience) Mend() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reliable = true
}

// Read follows the feed until ctx ends, from each replica in turn.
func (a *Audience) Read(ctx context.Context, client *Client, witness *checker.Witness) {
	request := &orderv1.WatchOrderEventsRequest{}
	for turn := 0; ctx.Err() == nil; turn++ {
		request.PageSize = 100 + rand.Int32N(900)
		stay, leave := context.WithTimeout(ctx, streamLife)
		stream, err := client.Orders[turn%len(client.Orders)].WatchOrderEvents(stay, request)
		for err == nil {
			var page *orderv1.WatchOrderEventsResponse
			page, err = stream.Recv()
			if err == nil {
				request.Cursor = page.GetNextCursor()
				a.note(ctx, xslices.Map(page.GetEvents(), standing), witness)
			}
		}
		leave()
		time.Sleep(rig.Poll)
	}
}

func (a *Audience) note(ctx context.Context, events []checker.Standing, witness *checker.Witness) {
	uncommitted, _ := witness.Uncommitted(ctx, events) // while MySQL is down, there is no telling
	a.mu.Lock()
	defer a.mu.Unlock()
	a.told.Feed, a.told.Uncommitted = append(a.told.Feed, events...), append(a.told.Uncommitted, uncommitted...)
}

// Heard returns how many events have come both ways.
func (a *Audience) Heard() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return min(len(a.told.Feed), len(a.told.Webhooks))
}

// Told returns all that has come so far, without statistics.
func (a *Audience) Told() *checker.Told {
	a.mu.Lock()
	defer a.mu.Unlock()
	return &checker.Told{
		Feed: slices.Clip(a.told.Feed), Uncommitted: slices.Clip(a.told.Uncommitted),
		Webhooks: maps.Clone(a.told.Webhooks),
	}
}

func standing(event *orderv1.OrderEvent) checker.Standing {
	o := event.GetOrder()
	return checker.Standing{
		Voucher: o.GetVoucherId(), Order: o.GetId(), User: o.GetUserId(), PaymentRef: o.GetPaymentRef(),
		Status: checker.Status(o.GetStatus()), Version: o.GetVersion(),
		RefusedRef: event.GetRefusedPayment().GetPaymentRef(),
		Money:      checker.Money{Paid: o.GetPaidAmount(), Refunded: o.GetRefundedAmount()},
		RefundID:   event.GetRefund().GetId(), RefundAmount: event.GetRefund().GetAmount(),
	}
}
