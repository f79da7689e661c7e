package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// An RPC is public if an admin may call it.
func TestEveryPublicRPCHasARouteThatNeedsACredentialAndNoOtherHasOne(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	g := launch(t, s)
	var described struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	require.NoError(t, json.Unmarshal([]byte(g.get("/openapi.json").ok().text), &described))
	routed, bodies := map[string]bool{}, map[string]string{"post": "{}", "patch": "{}"}
	for pattern, methods := range described.Paths {
		for method, operation := range methods {
			routed[strings.TrimSuffix(operation.OperationID, "2")] = true
			path := regexp.MustCompile(`\{.*?\}`).ReplaceAllString(pattern, "1")
			refusal := g.send(strings.ToUpper(method), path, "").refused(401, "UNAUTHENTICATED")
			assert.Equal(t, "Bearer", refusal.header.Get("WWW-Authenticate"))
			g.as("not-a-key").send(strings.ToUpper(method), path, bodies[method]).refused(401, "UNAUTHENTICATED")
		}
	}

	for file, conn := range map[protoreflect.FileDescriptor]grpc.ClientConnInterface{
		orderv1.File_seckill_order_v1_service_proto:     s.Admin.OrderConn(),
		voucherv1.File_seckill_voucher_v1_service_proto: s.Admin.VoucherConn(),
	} {
		service := file.Services().Get(0)
		for i := range service.Methods().Len() {
			method := string(service.Methods().Get(i).Name())
			stream := must(conn.NewStream(t.Context(),
				&grpc.StreamDesc{ServerStreams: true}, fmt.Sprint("/", service.FullName(), "/", method)))(t)
			require.NoError(t, stream.SendMsg(&emptypb.Empty{}))
			isPublic := client.Reason(stream.RecvMsg(&emptypb.Empty{})) != reason.PermissionDenied
			isPublic = isPublic && method != "RelayOrders" // the gateway's own link, on which each watch brings its credential
			assert.Equal(t, isPublic, routed[method], "whether gateway-svc/routes.yaml has %s", method)
		}
	}
}

func TestAWholeSale(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	user := harness.Unique("user")
	admin, backend, buyer := visitor.as(s.Info().Keys.Admin), visitor.as(s.Info().Keys.Backend), visitor.as(s.Token(t, user))

	created := admin.post("/v1/vouchers",
		`{"title": "<b>五折</b>", "pay_value": 800, "total_stock": "1", "end_time": "2999-01-01T00:00:00Z"}`).ok()
	sale := "/v1/vouchers/" + created.at("voucher.id")
	changed := admin.send(http.MethodPatch, sale, `{"subtitle": "Today"}`).ok()
	assert.Equal(t, "<b>五折</b>, Today", changed.at("voucher.title")+", "+changed.at("voucher.subtitle"))

	placed := buyer.post(sale+"/orders", "").ok()
	id := placed.at("order.id")
	order := "/v1/orders/" + id
	assert.Contains(t, placed.text, `"`+id+`"`, "JavaScript would round a number")
	assert.Equal(t, []string{"application/json", "nosniff", "no-store"},
		[]string{placed.header.Get("Content-Type"), placed.header.Get("X-Content-Type-Options"), placed.header.Get("Cache-Control")})
	assert.Equal(t, "0", visitor.get(sale).ok().at("voucher.remaining_stock"))
	assert.Equal(t, id, buyer.post(sale+"/orders", "").refused(409, "ALREADY_ORDERED").at("error.metadata.order_id"))
	backend.post(sale+"/orders", `{"user_id": "late"}`).refused(409, "SOLD_OUT")

	const payment = `{"pay_type": "PAY_TYPE_CARD", "payment_ref": "ch_1", "amount": "800"}`
	buyer.post(order+"/pay", payment).refused(403, "PERMISSION_DENIED")
	visitor.as(s.Token(t, "stranger")).get(order).refused(404, "NOT_FOUND")
	backend.post(order+"/pay", payment).ok()
	buyer.post(order+"/request-refund", `{"request_id": "ask"}`).ok()
	backend.with("Idempotency-Key", "another").post(order+"/resolve-refund",
		`{"request_id": "ask", "decision": "REFUND_DECISION_DENY"}`).ok()
	code := buyer.get(order).ok().at("order.redeem_code")
	assert.Equal(t, "ORDER_STATUS_REDEEMED",
		backend.post("/v1/redeem", `{"redeem_code": "`+code+`", "request_id": "scan"}`).ok().at("order.status"))
	buyer.post(order+"/cancel", "").refused(409, "WRONG_ORDER_STATUS")

	assert.Equal(t, id, buyer.get("/v1/users/"+user+"/orders").ok().at("orders.0.id"))
	assert.Equal(t, "2", admin.post(sale+"/adjust", `{"delta": 2, "request_id": "more"}`).ok().at("voucher.remaining_stock"))
	assert.Equal(t, "[]", admin.get(sale+"/audit").ok().at("audit.discrepancies"))
	testenv.Await(t, "the order's five events", func() bool { return backend.get("/v1/events?order_id="+id).ok().at("events.4") != "" })
}

func TestWhatIsNotUnderstoodIsRefusedByNameAndChangesNothing(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	admin := visitor.as(s.Info().Keys.Admin)
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, PayValue: 800})
	placed := s.Buy(t, voucher)
	sale, pay := voucherPath(voucher), fmt.Sprint("/v1/orders/", placed.GetId(), "/pay")
	const payment = `{"pay_type": "PAY_TYPE_CARD", "payment_ref": "ch_1"`

	for _, bad := range []struct{ method, path, body, mention string }{
		{"POST", pay, payment + `, "amout": 1}`, "amout"},
		{"POST", pay + "?amount=1", payment + "}", "amount"},
		{"POST", pay, payment + `, "amount": 1, "amount": 800}`, "amount"},
		{"POST", pay, payment + `, "amount": 800.5}`, "amount"},
		{"POST", pay, payment + `} {"amount": 1}`, "unexpected"},
		{"POST", pay, payment + `, "order_id": 5}`, "order_id"},
		{"POST", pay, `{"pay_type": "CARD", "payment_ref": "ch_1"}`, "CARD"},
		{"POST", pay, "{\"pay_type\": \"PAY_TYPE_CARD\", \"payment_ref\": \"\xb8\xb6\"}", "UTF-8"},
		{"POST", pay, "pay_type=PAY_TYPE_CARD", "syntax"},
		{"PATCH", sale, `{"titel": "New"}`, "titel"},
		{"PATCH", sale, `{"remaining_stock": 99}`, "remaining_stock"},
		{"PATCH", sale, `{}`, "update_mask"},
		{"POST", "/v1/vouchers", `{"voucher": {}}`, "voucher"},
		{"GET", "/v1/orders?userid=1", "", "userid"},
		{"GET", "/v1/orders?user_id=", "", "user_id"},
		{"GET", "/v1/orders?user_id=a&user_id=b", "", "user_id"},
		{"GET", "/v1/orders?user_id=a;b", "", "query"},
		{"GET", "/v1/users//orders", "", "user_id"},
		{"GET", "/v1/users/a/orders?user_id=b", "", "user_id"},
		{"GET", "/v1/users/%ff/orders", "", "UTF-8"},
		{"GET", "/v1/orders?status=PAID", "", "ORDER_STATUS_PAID"},
		{"GET", "/v1/orders?page_size=many", "", "page_size"},
		{"GET", "/v1/orders", `{"user_id": "a"}`, "body"},
		{"GET", "/v1/orders/0x10", "", "order_id"},
		{"GET", "/v1/orders/99999999999999999999", "", "order_id"},
		{"GET", sale + "?access_token=x", "", "access_token"},
	} {
		t.Run(bad.method+" "+bad.mention, func(t *testing.T) {
			admin := admin
			admin.t = t
			admin.send(bad.method, bad.path, bad.body).refused(400, "INVALID_ARGUMENT", bad.mention)
		})
	}
	admin.get("/v1/order/1").refused(404, "NO_SUCH_ROUTE", "/v1/order/1")
	admin.get("/").refused(404, "NO_SUCH_ROUTE")
	admin.get(pay).refused(405, "METHOD_NOT_ALLOWED")
	admin.with("X-HTTP-Method-Override", "PATCH").with("Content-Type",
		"application/x-www-form-urlencoded").post(sale, `{"title": "New"}`).refused(405, "METHOD_NOT_ALLOWED")
	visitor.with("Grpc-Metadata-Authorization", "Bearer "+s.Info().Keys.Admin).post(pay, payment+"}").refused(401, "UNAUTHENTICATED")
	harness.RequireSame(t, placed, must(s.Backend.Get(t.Context(), placed.GetId()))(t))
}

func TestInputAsPeopleSendIt(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	backend := visitor.as(s.Info().Keys.Backend)
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 20})
	for _, user := range []string{"a/b", "a%2Fb", "100%", "a b+c", "张三?#", "auth0|1:2", "a@example.com"} {
		user = harness.Unique(user)
		asNotepadSavesIt := "\ufeff{\r\n\"userId\": \"" + user + "\"\r\n}\r\n"
		id := backend.with("Content-Type", "application/x-www-form-urlencoded").post(voucherPath(voucher)+"/orders",
			asNotepadSavesIt).ok().at("order.id")
		assert.Equal(t, id, backend.get("/v1/users/"+url.PathEscape(user)+"/orders").ok().at("orders.0.id"), user)
		assert.Equal(t, id, backend.get("/v1/orders?user_id="+url.QueryEscape(user)).ok().at("orders.0.id"), user)
	}
	anHourAgo := time.Now().Add(-time.Hour).In(time.FixedZone("", 8*3600)).Format(time.RFC3339)
	assert.NotEmpty(t,
		backend.get(fmt.Sprintf("/v1/orders?all_users=true&voucher_id=0%d&begin_time=%s", voucher, anHourAgo)).ok().at("orders.6.id"))
}

func TestIdempotencyKeyStandsForTheRequestID(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	buyer := visitor.as(s.Token(t, harness.Unique("user")))
	orders := voucherPath(s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, PerUserLimit: 5})) + "/orders"

	id := buyer.with("Idempotency-Key", "click").post(orders, "").ok().at("order.id")
	assert.Equal(t, id, buyer.with("Idempotency-Key", `"click"`).post(orders, "").ok().at("order.id"))
	assert.Equal(t, id, buyer.post(orders, `{"request_id": "click"}`).ok().at("order.id"))
	assert.NotEqual(t, id, buyer.with("Idempotency-Key", "again").post(orders, "").ok().at("order.id"))
	buyer.with("Idempotency-Key", "click").post(orders, `{"request_id": "other"}`).refused(400, "INVALID_ARGUMENT", "Idempotency-Key")
	buyer.with("Idempotency-Key", strings.Repeat("k", 999)).post(orders, "").refused(400, "INVALID_ARGUMENT", "Idempotency-Key")
}

func TestARefusalToRepeatLaterSaysWhen(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{Gateway: true, OrderArgs: []string{"--rate-limit=1"}})
	buyer := newCaller(t, s.Info().GatewayAddr).as(s.Token(t, "eager"))
	orders := voucherPath(s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})) + "/orders"
	var last reply
	testenv.Await(t, "the buyer is limited", func() bool { last = buyer.post(orders, ""); return last.status == 429 })
	assert.Regexp(t, `^[1-9]\d*$`, last.refused(429, "RATE_LIMITED").header.Get("Retry-After"))

	require.NoError(t, s.Kill("order-svc-1"))
	outage := buyer.post(orders, "").refused(503, "UNAVAILABLE")
	assert.Equal(t, "1", outage.header.Get("Retry-After"))
	assert.NotContains(t, outage.text, "127.0.0.1")
	buyer.get("/v1/vouchers").ok()
	buyer.get("/readyz").ok()
}
