package webhook_test

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/webhooksecret"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/store/storetest"
	"github.com/seckill/seckill/order-svc/internal/webhook"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fixture is a shop with one endpoint, whose jobs the test runs by hand.
type fixture struct {
	*storetest.Shop
	t        *testing.T
	d        *webhook.Deliveries
	endpoint *webhook.Endpoint

	mu       sync.Mutex
	handler  func(eventID string, response http.ResponseWriter) (status int)
	requests []string
	accepted map[string]int
}

func open(t *testing.T, timeout time.Duration) *fixture {
	f := &fixture{Shop: storetest.Open(t), t: t, accepted: map[string]int{}}
	f.answer(http.StatusOK)
	secrets := []string{webhooksecret.New(), webhooksecret.New()}
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		for _, secret := range secrets {
			verifier, _ := webhooksecret.Parse(secret)
			assert.NoError(t, verifier.Verify(body, request.Header))
		}
		id := request.Header.Get("webhook-id")
		f.mu.Lock()
		f.requests = append(f.requests, id)
		handler := f.handler
		f.mu.Unlock()
		status := handler(id, response)
		f.mu.Lock()
		defer f.mu.Unlock()
		if status == http.StatusOK {
			f.accepted[id]++
			return
		}
		response.WriteHeader(status)
	}))
	t.Cleanup(server.Close)

	endpoints, err := webhook.Config{URLs: []string{server.URL + "/hidden"}, Secrets: secrets, Timeout: timeout}.Endpoints()
	require.NoError(t, err)
	f.Settle(f.Sell(9, 3)) // before its time
	f.d = webhook.New(store.NewWebhooks(f.Pools), f.Feed, endpoints,
		func(_ context.Context, e order.Event) ([]byte, error) { return []byte(e.ID()), nil })
	f.endpoint = endpoints[0]
	require.NoError(t, f.d.Register(t.Context()))
	return f
}

func (f *fixture) handle(handler func(string, http.ResponseWriter) int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.handler = handler
}

func (f *fixture) answer(status int, header ...string) {
	f.handle(func(_ string, response http.ResponseWriter) int {
		if len(header) > 0 {
			response.Header().Set(header[0], header[1])
		}
		return status
	})
}

func (f *fixture) refuse(prefix string) {
	f.handle(func(id string, _ http.ResponseWriter) int {
		if strings.HasPrefix(id, prefix) {
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
}

// work runs both jobs until they have nothing to do, and returns the requests that they made.
func (f *fixture) work() (requests []string) {
	for more := true; more; {
		moreNew, err := webhook.Deliver(f.d, f.t.Context(), f.endpoint)
		require.NoError(f.t, err)
		moreOld, err := webhook.Retry(f.d, f.t.Context(), f.endpoint)
		require.NoError(f.t, err)
		more = moreNew || moreOld
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	requests, f.requests = f.requests, nil
	return requests
}

func (f *fixture) pass(d time.Duration) {
	f.Exec("UPDATE webhook_endpoints SET pause_end = pause_end - INTERVAL ? SECOND", d.Seconds())
	f.Exec("UPDATE webhook_retries SET due_time = due_time - INTERVAL ? SECOND", d.Seconds())
}

func (f *fixture) status() webhook.Status {
	statuses, err := f.d.Statuses(f.t.Context())
	require.NoError(f.t, err)
	return statuses[0]
}

func (f *fixture) replay(since time.Time) {
	_, err := f.d.Replay(f.t.Context(), "", since)
	require.NoError(f.t, err)
}

func TestAnOutageHoldsTheCursorAndStoresNothing(t *testing.T) {
	f := open(t, 30*time.Second)
	f.answer(http.StatusServiceUnavailable)
	f.Settle(f.Sell(1, 1200))
	for range 10 {
		f.pass(webhook.LongestPause)
		requests := f.work()
		assert.True(t, len(requests) >= webhook.InFlight && len(requests) <= 2*webhook.InFlight+2, "%d requests", len(requests))
	}
	assert.Empty(t, f.work(), "during the pause")
	s := f.status()
	assert.Equal(t, []any{webhook.Failing, int64(1200), int64(0), "HTTP 503"}, []any{s.State, s.Waiting, s.SetAside, s.LastFailure})
	assert.Positive(t, s.Lag)

	f.answer(http.StatusOK)
	f.pass(webhook.LongestPause)
	assert.Len(t, f.work(), 1200)
	assert.Len(t, f.accepted, 1200)
	s = f.status()
	assert.Equal(t, []any{webhook.Delivering, int64(0), time.Duration(0)}, []any{s.State, s.Waiting, s.Lag})
}

func TestARefusedEventIsRetriedForThreeDaysAndBlocksNoOther(t *testing.T) {
	f := open(t, 30*time.Second)
	f.refuse("100001")
	f.Settle(f.Sell(1, 1))
	f.work()
	f.Exec("UPDATE webhook_endpoints SET pause_end = NOW() + INTERVAL 1 HOUR")
	f.Settle(f.Sell(1, 1))
	assert.Contains(t, f.work(), "100002-1", "a new event ends the pause")
	require.EqualValues(t, 1, f.status().SetAside)

	hours := 0
	for ; f.status().GivenUp == 0; hours++ {
		require.Less(t, hours, 90)
		f.pass(time.Hour)
		f.work()
	}
	assert.Greater(t, hours, 72)
	f.answer(http.StatusOK)
	f.pass(webhook.GivenUpKept - time.Hour)
	assert.Empty(t, f.work())

	f.replay(time.Time{})
	assert.Equal(t, []string{"100001-1"}, f.work())
	s := f.status()
	assert.Zero(t, s.SetAside+s.GivenUp)
}

func TestALongRunOfRefusedEventsBlocksNoOther(t *testing.T) {
	f := open(t, 30*time.Second)
	f.refuse("1")
	f.Settle(f.Sell(1, webhook.RoundSize+100))
	f.Settle(f.Sell(2, 5))
	f.work()
	assert.Len(t, f.accepted, 5)
	assert.EqualValues(t, webhook.RoundSize+100, f.status().SetAside)

	f.answer(http.StatusOK)
	f.pass(time.Hour)
	f.work()
	assert.Len(t, f.accepted, webhook.RoundSize+105)
}

func TestRetryAfterAndGoneAreObeyed(t *testing.T) {
	f := open(t, 30*time.Second)
	for _, header := range []string{"7200", time.Now().Add(2 * time.Hour).UTC().Format(http.TimeFormat)} {
		f.answer(http.StatusTooManyRequests, "Retry-After", header)
		f.Settle(f.Sell(1, 1))
		assert.NotEmpty(t, f.work())
		f.Settle(f.Sell(1, 1))
		f.pass(time.Hour)
		assert.Empty(t, f.work(), header)
		f.pass(time.Hour)
	}
	f.answer(http.StatusGone)
	assert.NotEmpty(t, f.work())
	f.answer(http.StatusOK)
	f.pass(100 * time.Hour)
	assert.Empty(t, f.work())
	assert.Equal(t, webhook.Gone, f.status().State)

	f.replay(time.Time{})
	assert.Len(t, f.work(), 4)
	f.replay(time.Now().Add(-time.Hour))
	assert.Len(t, f.work(), 3+4)
}

func TestAnEndpointCannotRedirectOrKeepItsSender(t *testing.T) {
	f := open(t, 500*time.Millisecond)
	f.Settle(f.Sell(1, 1))
	f.handle(func(string, http.ResponseWriter) int {
		<-t.Context().Done()
		return http.StatusGatewayTimeout
	})
	f.work()
	assert.Contains(t, f.status().LastFailure, "Timeout")
	assert.NotContains(t, f.status().LastFailure, "hidden")

	f = open(t, 30*time.Second)
	f.Settle(f.Sell(1, 1))
	f.answer(http.StatusTemporaryRedirect, "Location", "/elsewhere")
	assert.Len(t, f.work(), 1)
	assert.Equal(t, "HTTP 307", f.status().LastFailure)

	written := make(chan int, 1)
	f.handle(func(_ string, response http.ResponseWriter) int {
		megabytes := 0
		for ; megabytes < 1000; megabytes++ {
			if _, err := response.Write(make([]byte, 1<<20)); err != nil {
				break
			}
		}
		written <- megabytes
		return http.StatusOK
	})
	f.pass(webhook.LongestPause)
	f.work()
	assert.Less(t, <-written, 100)
	assert.Zero(t, f.status().Waiting)
}

func TestAnOrdersEventsGoOneAtATime(t *testing.T) {
	f := open(t, 30*time.Second)
	f.Settle(f.Sell(1, 1))
	f.Change(100_001, order.Pay(order.Payment{Type: 4, Ref: "p"}))
	for _, request := range strings.Fields("a b c d e f g h") {
		f.Change(100_001, order.RequestRefund(request, "", 0), order.ResolveRefund(request, false, false))
	}
	f.Publish()
	requests := f.work()
	require.Len(t, requests, 18)
	assert.True(t, slices.IsSortedFunc(requests, func(a, b string) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return strings.Compare(a, b)
	}), "%v", requests)
}

func TestARoundDoesNotUndoAReplay(t *testing.T) {
	f := open(t, 30*time.Second)
	f.Settle(f.Sell(1, 1))
	var once sync.Once
	f.handle(func(string, http.ResponseWriter) int {
		once.Do(func() { f.replay(time.Now().Add(-time.Hour)) })
		return http.StatusOK
	})
	f.work()
	f.work()
	assert.ElementsMatch(t, []string{"900001-1", "900002-1", "900003-1", "100001-1"}, slices.Collect(maps.Keys(f.accepted)))
}

func TestWhatRetentionTookIsCounted(t *testing.T) {
	f := open(t, 30*time.Second)
	f.Settle(f.Sell(1, 2))
	_, err := f.DropOlder(t.Context(), 0)
	require.NoError(t, err)
	f.Settle(f.Sell(1, 1))
	assert.Equal(t, []string{"100003-1"}, f.work())
	assert.EqualValues(t, 2, f.status().Missed)
}
