package gateway

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/certs"
	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestOnlyListedOriginsMayCall(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	g := launch(t, s, publicKey(s), "SECKILL_CORS_ORIGINS=HTTPS://Shop.example:443/, https://商店.example")
	allowed := func(r reply) string { return r.header.Get("Access-Control-Allow-Origin") }
	for origin, want := range map[string]bool{
		"https://shop.example": true, "https://xn--czrs0t.example": true, "http://shop.example": false,
		"https://shop.example.com": false, "null": false,
	} {
		page := g.with("Origin", origin)
		preflight := page.with("Access-Control-Request-Method", "POST").with("Access-Control-Request-Headers",
			"authorization,idempotency-key").send(http.MethodOptions, "/v1/vouchers/1/orders", "")
		assert.Equal(t, want, allowed(preflight) == origin, origin)
		assert.Equal(t, want, allowed(page.get("/v1/orders").refused(401, "UNAUTHENTICATED")) == origin,
			"a page must be able to read an error")
	}
	cached := g.with("Origin", "https://shop.example").get("/v1/public/vouchers").ok()
	assert.Equal(t, []string{"Origin"}, cached.header.Values("Vary"))
	assert.Equal(t, "Retry-After", cached.header.Get("Access-Control-Expose-Headers"))
	assert.Empty(t, allowed(newCaller(t, s.Info().GatewayAddr).with("Origin", "https://shop.example").get("/v1/vouchers").ok()))
}

func TestTLSWithHTTP2AndAPlainProbe(t *testing.T) {
	t.Parallel()
	s, files, probe := harness.Shared(t), certs.New(t), harness.FreeAddr(t)
	g := launch(t, s, publicKey(s), "SECKILL_TLS_CERT="+files.Cert, "SECKILL_TLS_KEY="+files.Key, "SECKILL_PROBE_LISTEN="+probe)
	assert.Equal(t, http.StatusBadRequest, g.get("/healthz").status)

	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(must(os.ReadFile(files.CA))(t)))
	g.url, g.client.Transport = "https://"+g.addr, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	assert.Equal(t, "HTTP/2.0", g.open(http.MethodGet, "/healthz", "").Proto) //nolint:bodyclose // open's clean-up closes it
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	watcher := g.watch(voucherPath(voucher) + "/watch")
	g.as(s.Token(t, harness.Unique("user"))).post(voucherPath(voucher)+"/orders", "").ok()
	watcher.until("voucher.remaining_stock", "1")

	newCaller(t, probe).get("/readyz").ok()
	noAPI := newCaller(t, probe).open(http.MethodGet, "/v1/vouchers", "") //nolint:bodyclose // as above
	assert.Equal(t, http.StatusNotFound, noAPI.StatusCode)
}

// dial sends the start of a request, and returns all that the gateway says before it closes the connection.
func dial(t *testing.T, addr, sent string) (answer func() string) {
	conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", addr))(t)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(testenv.Patience)))
	must(io.WriteString(conn, sent))(t)
	return func() string {
		said, err := io.ReadAll(conn)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
		return string(said)
	}
}

func TestRequestsThatAreTooLargeOrTooSlow(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	addr := s.Info().GatewayAddr
	start := "POST /v1/vouchers HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer " + s.Info().Keys.Admin + "\r\n"
	slowHeaders, slowBody := dial(t, addr, start), dial(t, addr, start+"Content-Length: 99\r\n\r\n{")
	watcher := visitor.watch(voucherPath(s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})) + "/watch")

	const tooLarge = 128<<10 + 1
	assert.Regexp(t, `(?s)^HTTP/1.1 413 .*BODY_TOO_LARGE`, dial(t, addr, fmt.Sprintf("%sContent-Length: %d\r\n\r\n", start, tooLarge))())
	chunked := fmt.Sprintf("%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", start, tooLarge, strings.Repeat(" ", tooLarge))
	assert.Regexp(t, `(?s)^HTTP/1.1 413 .*BODY_TOO_LARGE`, dial(t, addr, chunked)())
	assert.Regexp(t, `^HTTP/1.1 431 `, dial(t, addr, start+"Cookie: "+strings.Repeat("c", 40<<10)+"\r\n\r\n")())
	assert.NotContains(t, slowHeaders(), "200 OK")
	assert.Regexp(t, `(?s)^HTTP/1.1 408 .*BODY_TOO_SLOW`, slowBody())

	// The time limits of a request have passed by now, and a stream has none.
	first, _ := watcher.next()
	visitor.as(s.Token(t, harness.Unique("user"))).post("/v1/vouchers/"+first.at("voucher.id")+"/orders", "").ok()
	watcher.until("voucher.remaining_stock", "0")
}

func TestEachRouteHasItsOwnLimitAndEachCallADeadline(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	g := launch(t, s, publicKey(s), "SECKILL_MAX_CALLS=1", "SECKILL_MAX_STREAMS=1")
	backend, voucher := g.as(s.Info().Keys.Backend), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	sale, order := voucherPath(voucher), s.Buy(t, voucher).GetId()
	g.watch(sale + "/watch")
	g.get(sale+"/watch").refused(503, "OVERLOADED")

	dial(t, g.addr, "POST "+sale+"/orders HTTP/1.1\r\nHost: shop\r\nAuthorization: x\r\nContent-Length: 2\r\n\r\n")
	g.awaitInFlight("PlaceOrder", 1)
	assert.Equal(t, "1", backend.post(sale+"/orders", `{"user_id": "a"}`).refused(503, "OVERLOADED").header.Get("Retry-After"))
	backend.get(fmt.Sprint("/v1/orders/", order)).ok()
	assert.EqualValues(t, 1, harness.Metric(t, g.metrics, "seckill_http_requests_total", `route="PlaceOrder"`, `reason="OVERLOADED"`))

	silent := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	defer silent.Close()
	launch(t, s, "SECKILL_ORDER_ADDRS="+silent.Addr().String(),
		"SECKILL_CALL_TIMEOUT=100ms").as("key").get("/v1/orders/1").refused(504, "DEADLINE_EXCEEDED")
}

func TestPastTheLimitTheIdlestConnectionIsClosedOrElseTheNewcomer(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	g := launch(t, s, publicKey(s), "SECKILL_MAX_CONNECTIONS=2")
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	stream := g.watch(voucherPath(voucher) + "/watch") // which has a limit of its own
	busy := func(calls float64) {                      // with a body that never comes
		dial(t, g.addr, fmt.Sprintf("POST %s/orders HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer %s\r\nContent-Length: 2\r\n\r\n",
			voucherPath(voucher), s.Info().Keys.Backend))
		g.awaitInFlight("PlaceOrder", calls)
	}
	idle := dial(t, g.addr, "")
	busy(1)
	busy(2)
	assert.Empty(t, idle())
	assert.Empty(t, dial(t, g.addr, "GET /healthz HTTP/1.1\r\nHost: shop\r\n\r\n")())
	s.Buy(t, voucher)
	stream.until("voucher.remaining_stock", "8")
}

func TestAStoppingGatewayEndsItsStreamsAndFinishesItsCalls(t *testing.T) {
	t.Parallel()
	s, probe := harness.Shared(t), harness.FreeAddr(t)
	g := launch(t, s, publicKey(s), "SECKILL_PROBE_LISTEN="+probe)
	sale := voucherPath(s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9}))
	watcher := g.watch(sale + "/watch")
	body, finishBody := io.Pipe()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, g.url+sale+"/orders", body))(t)
	request.Header.Set("Authorization", s.Token(t, harness.Unique("user")))
	purchase := harness.Go(func() (*http.Response, error) { return g.client.Do(request) }) //nolint:bodyclose // closed below
	g.awaitInFlight("PlaceOrder", 1)

	require.NoError(t, g.Signal(syscall.SIGTERM))
	for e, open := watcher.next(); open; e, open = watcher.next() {
		assert.Empty(t, e.kind)
	}
	assert.Equal(t, http.StatusServiceUnavailable, newCaller(t, probe).get("/readyz").status)
	newCaller(t, probe).get("/healthz").ok()
	require.NoError(t, finishBody.Close())
	response := must(purchase())(t) //nolint:bodyclose // closed next
	defer response.Body.Close()
	assert.Equal(t, http.StatusOK, response.StatusCode)
	require.NoError(t, g.AwaitExit(t))
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for setting, mention := range map[string]string{
		"SECKILL_CORS_ORIGINS=shop.example":              "is not an origin",
		"SECKILL_CORS_ORIGINS=https://shop.example/sale": "is not an origin",
		"SECKILL_PUBLIC_KEY=one,two":                     "--public-key must be one key",
		"SECKILL_HMDP=true":                              "--hmdp needs --public-key",
		"SECKILL_MAX_CALLS=0":                            "--max-calls",
		"SECKILL_TLS_CERT=missing.pem":                   "--tls-key",
	} {
		nowhere := harness.FreeAddr(t)
		g := harness.Launch(t, "gateway-svc serve", "SECKILL_ORDER_ADDRS="+nowhere, "SECKILL_VOUCHER_ADDRS="+nowhere, setting)
		require.Error(t, g.AwaitExit(t), setting)
		assert.Contains(t, g.Log(t), mention)
	}
}
