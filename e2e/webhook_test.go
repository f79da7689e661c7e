package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/webhooksecret"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestWebhooksReachOneEndpointWhileOthersHangOrAreDead(t *testing.T) {
	t.Parallel()
	secret, bodies := webhooksecret.New(), make(chan []byte, 100)
	verifier := must(standard.NewWebhook(secret))(t)
	shop := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/hidden-hang" {
			<-t.Context().Done()
			return
		}
		body, _ := io.ReadAll(request.Body)
		assert.NoError(t, verifier.Verify(body, request.Header))
		assert.Equal(t, "application/json", request.Header.Get("Content-Type"))
		bodies <- body
	}))
	t.Cleanup(shop.Close)
	s := harness.Start(t, stack.Config{OrderArgs: []string{"--mysql-max-connections=2"}, OrderEnv: []string{
		fmt.Sprintf("SECKILL_WEBHOOK_URLS=%[1]s/hidden-hang,http://%[2]s/hidden-dead,%[1]s/hidden-up", shop.URL, harness.FreeAddr(t)),
		fmt.Sprintf("SECKILL_WEBHOOK_SECRETS=%[1]s,%[1]s,%[2]s %[1]s", secret, webhooksecret.New()),
	}})
	order := s.Buy(t, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}))
	code := must(s.Backend.Pay(t.Context(), order.GetId(), `"<付款>"`))(t).GetRedeemCode()
	events, _ := s.AwaitEvents(t, 2, &orderv1.ListOrderEventsRequest{})

	for _, want := range []string{"order.placed", "order.paid"} {
		var payload struct {
			Type      string
			Timestamp time.Time
			Data      json.RawMessage
		}
		for payload.Type != want { // delivery is at least once
			select {
			case body := <-bodies:
				assert.NotContains(t, string(body), code)
				require.NoError(t, json.Unmarshal(body, &payload))
			case <-time.After(testenv.Patience):
				require.FailNow(t, "no "+want)
			}
		}
		var event orderv1.OrderEvent
		require.NoError(t, protojson.Unmarshal(payload.Data, &event))
		harness.RequireSame(t, events[event.GetOrder().GetVersion()-1], &event)
		assert.True(t, payload.Timestamp.Equal(event.GetTime().AsTime()))
	}

	var webhooks []*orderv1.Webhook
	testenv.Await(t, "the dead endpoint shows", func() bool {
		webhooks = must(s.Viewer.ListWebhooks(t.Context(), &orderv1.ListWebhooksRequest{}))(t).GetWebhooks()
		return webhooks[1].GetState() == orderv1.WebhookState_WEBHOOK_STATE_FAILING && webhooks[2].GetWaiting() == 0
	})
	assert.Contains(t, webhooks[1].GetLastFailure(), "connection refused")
	metrics := s.Info().OrderMetricsAddrs
	testenv.Await(t, "its lag shows", func() bool {
		return harness.Metric(t, metrics, "seckill_webhook_lag_seconds", `webhook="`+webhooks[1].GetId()+`"`) > 0
	})
	for _, shown := range []string{fmt.Sprint(webhooks), harness.Scrape(t, metrics[0]), s.Log(t, "order-svc-1")} {
		for _, unwanted := range []string{"hidden-", secret[6:], code} {
			assert.NotContains(t, shown, unwanted)
		}
	}
	harness.RequireReason(t, reason.InvalidArgument, failure(s.Admin.ReplayWebhook(t.Context(), &orderv1.ReplayWebhookRequest{})))
	harness.RequireReason(t, reason.NotFound,
		failure(s.Admin.ReplayWebhook(t.Context(), &orderv1.ReplayWebhookRequest{WebhookId: "nonsense"})))
}
