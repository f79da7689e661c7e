package gateway

import (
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
	providerAddr := harness.FreeAddr(t)
	_, providerPort, _ := net.SplitHostPort(providerAddr)
	_, awaitProvider := node(t, []string{"../../examples/shop/provider.mjs"},
		"PORT="+providerPort, "PAYMENT_SECRET=provider", "SHOP_URL=http://"+addr)
	awaitProvider("The provider is at")
	_, awaitOutput := node(t, []string{"../../examples/shop/shop.mjs"},
		"PORT="+port, "PAYMENT_SECRET=provider", "PAYMENT_URL=http://"+providerAddr,
		"SECKILL_URL=http://"+s.Info().GatewayAddr, "SECKILL_KEY="+s.Info().Keys.Backend, "SECKILL_WEBHOOK_SECRET="+secret)
	awaitOutput("The shop is at")
	shop, provider := newCaller(t, addr), newCaller(t, providerAddr)
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 3, PayValue: 8, Currency: "ISK"}) // which the provider counts in hundredths
	hidden := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2, Hidden: true})
	s.Buy(t, hidden) // waits until the services are connected
	buy := func(user string, voucher int64) reply {
		return shop.with("X-User", user).post("/buy", fmt.Sprintf(`{"voucher_id": "%d", "click_id": "click"}`, voucher))
	}
	charge := func(order, amount string) string {
		body := fmt.Sprintf(`{"order_id": %q, "amount": %q, "currency": "ISK"}`, order, amount)
		return provider.post("/charges", body).ok().at("charge_id")
	}
	chargeBack := func(id string) { provider.post("/chargebacks", fmt.Sprintf(`{"charge_id": %q}`, id)).ok() }

	listed := shop.get("/vouchers").ok()
	assert.Equal(t, []string{fmt.Sprint(voucher), ""}, []string{listed.at("0.id"), listed.at("1")})
	assert.Equal(t, http.StatusNotFound, buy("first", hidden).status)
	order := buy("first", voucher).ok().at("order_id")
	assert.Equal(t, order, buy("first", voucher).ok().at("order_id"))
	second := buy("second", voucher).ok()
	assert.Equal(t, "800", second.at("to_pay"))
	third := buy("third", voucher).ok().at("order_id")
	assert.Equal(t, "SOLD_OUT", buy("fourth", voucher).at("reason"))
	awaitOutput(`email "first" order.placed ` + order)

	assert.Equal(t, http.StatusUnauthorized, shop.with("X-Signature", "Z3Vlc3M=").post("/webhooks/payment", "{}").status)
	paid := charge(order, "800")
	awaitOutput(`email "first" order.paid ` + order)
	twice, tooLittle := charge(order, "800"), charge(second.at("order_id"), "700")
	chargeBack(charge(third, "800"))
	awaitOutput(fmt.Sprintf("refunded %q 8", twice))
	awaitOutput(`email "third" order.refunded ` + third)
	awaitProvider(fmt.Sprintf(`"charge_id":%q`, tooLittle))
	must(s.Admin.RefusePayment(t.Context(), &orderv1.RefusePaymentRequest{PaymentRef: tooLittle}))(t)
	awaitOutput(fmt.Sprintf("refunded %q 7", tooLittle))

	first := must(s.Admin.GetOrder(t.Context(), &orderv1.GetOrderRequest{PaymentRef: paid}))(t).GetOrder().GetId()
	apology := &orderv1.RefundOrderRequest{OrderId: first, RequestId: "sorry", Quantity: new(int32(0)), Amount: new(int64(3))}
	must(s.Admin.RefundOrder(t.Context(), apology))(t)
	must(s.Admin.CancelSale(t.Context(), &orderv1.CancelSaleRequest{VoucherId: voucher, RequestId: "recall"}))(t)
	late := charge(second.at("order_id"), "800")
	for _, line := range []string{fmt.Sprintf("%q 3", paid), fmt.Sprintf("%q 5", paid), fmt.Sprintf("%q 8", late)} {
		awaitOutput("refunded " + line)
	}
	books := provider.get("/charges").ok()
	for i := range 5 {
		assert.Equal(t, books.at(fmt.Sprint(i, ".amount")), books.at(fmt.Sprint(i, ".returned")), "every buyer has their money back, once")
	}

	forged := shop.with("Webhook-Id", "1").with("Webhook-Timestamp",
		fmt.Sprint(time.Now().Unix())).with("Webhook-Signature", "v1,"+strings.Repeat("A", 43)+"=")
	assert.Equal(t, http.StatusUnauthorized, forged.post("/webhooks/seckill", "{}").status)
}
