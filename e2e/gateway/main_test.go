package gateway

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
)

func TestMain(m *testing.M) { harness.Main(m) }

// must takes a call's results and requires success: must(call())(t).
func must[Result any](result Result, err error) func(testing.TB) Result {
	return func(t testing.TB) Result {
		t.Helper()
		require.NoError(t, err)
		return result
	}
}

// caller sends requests to one server, with the same headers each time.
type caller struct {
	t      *testing.T
	url    string
	header http.Header
	client *http.Client
}

func newCaller(t *testing.T, addr string) caller {
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return caller{t, "http://" + addr, http.Header{}, &http.Client{Transport: transport, Timeout: testenv.Patience}}
}

// visit returns the shared stack, and a caller of its gateway who has no credential.
func visit(t *testing.T) (*harness.Stack, caller) {
	s := harness.Shared(t)
	return s, newCaller(t, s.Info().GatewayAddr)
}

// ownGateway is a gateway that one test may configure and stop.
type ownGateway struct {
	*harness.Replica
	caller
	addr    string
	metrics []string
}

func launch(t *testing.T, s *harness.Stack, env ...string) ownGateway {
	addr, metrics := harness.FreeAddr(t), harness.FreeAddr(t)
	replica := harness.Launch(t, "gateway-svc serve", slices.Concat([]string{
		"SECKILL_LISTEN=" + addr, "SECKILL_METRICS_LISTEN=" + metrics,
		"SECKILL_ORDER_ADDRS=" + strings.Join(s.Info().OrderAddrs, ","),
		"SECKILL_VOUCHER_ADDRS=" + strings.Join(s.Info().VoucherAddrs, ","),
	}, env)...)
	replica.AwaitLog(t, "listening")
	return ownGateway{replica, newCaller(t, addr), addr, []string{metrics}}
}

func publicKey(s *harness.Stack) string { return "SECKILL_PUBLIC_KEY=" + s.Info().Keys.Public }

func (g ownGateway) awaitInFlight(route string, want float64) {
	g.t.Helper()
	testenv.Await(g.t, fmt.Sprint(want, " requests of ", route, " are in progress"), func() bool {
		return harness.Metric(g.t, g.metrics, "seckill_http_requests_in_flight", `route="`+route+`"`) == want
	})
}

func (c caller) with(name, value string) caller {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c caller) as(credential string) caller { return c.with("Authorization", "Bearer "+credential) }

func (c caller) open(method, path, body string) *http.Response {
	c.t.Helper()
	request := must(http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body)))(c.t)
	request.Header = c.header.Clone()
	response := must(c.client.Do(request))(c.t)
	c.t.Cleanup(func() { response.Body.Close() })
	return response
}

func (c caller) send(method, path, body string) reply {
	c.t.Helper()
	response := c.open(method, path, body)
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))(c.t)
	requireDescribed(c.t, response, answer)
	return reply{document{c.t, string(answer)}, response.StatusCode, response.Header}
}

func (c caller) get(path string) reply { c.t.Helper(); return c.send(http.MethodGet, path, "") }
func (c caller) post(path, body string) reply {
	c.t.Helper()
	return c.send(http.MethodPost, path, body)
}

func voucherPath(id int64) string { return fmt.Sprint("/v1/vouchers/", id) }

// document is JSON.
type document struct {
	t    *testing.T
	text string
}

// at returns the value at a path such as "orders.0.id". A string loses its quotes, and a missing value is empty.
func (d document) at(path string) string {
	d.t.Helper()
	value := json.RawMessage(d.text)
	for step := range strings.SplitSeq(path, ".") {
		members, items := map[string]json.RawMessage{}, []json.RawMessage{}
		if json.Unmarshal(value, &items) == nil {
			for i, item := range items {
				members[fmt.Sprint(i)] = item
			}
		} else {
			require.NoError(d.t, json.Unmarshal(value, &members), d.text)
		}
		value = members[step]
		if value == nil {
			return ""
		}
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // fails unless it is a string
	return text
}

type reply struct {
	document
	status int
	header http.Header
}

func (r reply) ok() reply {
	r.t.Helper()
	require.Equal(r.t, http.StatusOK, r.status, r.text)
	return r
}

func (r reply) refused(status int, reason string, mentions ...string) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, r.text)
	require.Equal(r.t, reason, r.at("error.reason"), r.text)
	for _, text := range mentions {
		require.Contains(r.t, r.at("error.message"), text)
	}
	return r
}
