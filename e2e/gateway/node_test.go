package gateway

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/webhooksecret"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// node starts a script, and returns it with a function that waits until it has printed some text.
func node(t *testing.T, args []string, env ...string) (script *process.Process, awaitOutput func(string)) {
	path, err := exec.LookPath("node")
	require.NoError(t, err, "this test needs Node on PATH; `make test` installs it")
	log := filepath.Join(t.TempDir(), "log")
	script = must(process.Start(process.Config{Path: path, Args: args, Env: append(os.Environ(), env...), Log: log}))(t)
	t.Cleanup(script.Kill)
	output := func() string { return string(must(os.ReadFile(log))(t)) }
	t.Cleanup(func() { t.Log(output()) })
	return script, func(text string) {
		t.Helper()
		testenv.Await(t, "Node prints "+text, func() bool { return strings.Contains(output(), text) })
	}
}

func TestEventSourceFollowsTheStockAcrossARestart(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	g, voucher := launch(t, s, publicKey(s)), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	watcher, awaitOutput := node(t, []string{"--experimental-eventsource", "testdata/watch.mjs", g.url + voucherPath(voucher) + "/watch"})
	awaitOutput("stock 2")
	s.Buy(t, voucher)
	awaitOutput("stock 1")

	// Unlike a browser, Node 20 gives up when a reconnection is refused. So it must not try while no gateway listens.
	require.NoError(t, watcher.Signal(syscall.SIGSTOP))
	g.Stop()
	s.Buy(t, voucher)
	launch(t, s, publicKey(s), "SECKILL_LISTEN="+g.addr)
	require.NoError(t, watcher.Signal(syscall.SIGCONT))
	awaitOutput("stock 0")
}

func TestTheExampleShop(t *testing.T) {
	t.Parallel()
	addr, secret := harness.FreeAddr(t), webhooksecret.New()
	_, port, _ := net.SplitHostPort(addr)
	s := harness.Start(t, stack.Config{Gateway: true, OrderEnv: []string{
		"SECKILL_WEBHOOK_URLS=http://" + addr + "/webhooks/seckill", "SECKILL_WEBHOOK_SECRETS=" + secret,
	}})
	_, awaitOutput := node(t, []string{"../../examples/shop/shop.mjs"}, "PORT="+port, "PAYMENT_SECRET=provider",
		"SECKILL_URL=http://"+s.Info().GatewayAddr, "SECKILL_KEY="+s.Info().Keys.Backend, "SECKILL_WEBHOOK_SECRET="+secret)
	awaitOutput("The shop is at")
	shop := newCaller(t, addr)
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2, PayValue: 8, Currency: "ISK"}) // which the provider counts in hundredths
	hidden := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2, Hidden: true})
	s.Buy(t, hidden) // waits until the services are connected
	buy := func(user string, voucher int64) reply {
		return shop.with("X-User", user).post("/buy", fmt.Sprintf(`{"voucher_id": "%d", "click_id": "click"}`, voucher))
	}
	charge := func(secret, order, charge string) int {
		body := fmt.Sprintf(`{"order_id": %q, "charge_id": %q, "amount": "800"}`, order, charge)
		signer := hmac.New(sha256.New, []byte(secret))
		signer.Write([]byte(body))
		return shop.with("X-Signature", base64.StdEncoding.EncodeToString(signer.Sum(nil))).post("/webhooks/payment", body).status
	}

	listed := shop.get("/vouchers").ok()
	assert.Equal(t, []string{fmt.Sprint(voucher), ""}, []string{listed.at("0.id"), listed.at("1")})
	assert.Equal(t, http.StatusNotFound, buy("first", hidden).status)
	order := buy("first", voucher).ok().at("order_id")
	assert.Equal(t, order, buy("first", voucher).ok().at("order_id"))
	second := buy("second", voucher).ok()
	assert.Equal(t, "800", second.at("to_pay"))
	assert.Equal(t, "SOLD_OUT", buy("third", voucher).at("reason"))
	awaitOutput(`email "first" order.placed ` + order)

	assert.Equal(t, http.StatusUnauthorized, charge("guess", order, "ch_0"))
	assert.Equal(t, http.StatusNoContent, charge("provider", order, "ch_1"))
	assert.Equal(t, http.StatusNoContent, charge("provider", order, "ch_1"))
	assert.Equal(t, http.StatusNoContent, charge("provider", order, "ch_2"))
	awaitOutput(`refund "ch_2" ALREADY_PAID`)
	awaitOutput(`email "first" order.paid ` + order)
	stored := must(s.Backend.ListOrders(t.Context(), &orderv1.ListOrdersRequest{UserId: "first"}))(t)
	assert.Equal(t, "ch_1", stored.GetOrders()[0].GetPaymentRef())

	must(s.Admin.CancelSale(t.Context(), &orderv1.CancelSaleRequest{VoucherId: voucher, RequestId: "recall"}))(t)
	assert.Equal(t, http.StatusNoContent, charge("provider", second.at("order_id"), "ch_3"))
	awaitOutput(`refund "ch_3" SALE_CANCELLED`)

	forged := shop.with("Webhook-Id", "1").with("Webhook-Timestamp",
		fmt.Sprint(time.Now().Unix())).with("Webhook-Signature", "v1,"+strings.Repeat("A", 43)+"=")
	assert.Equal(t, http.StatusUnauthorized, forged.post("/webhooks/seckill", "{}").status)
}
