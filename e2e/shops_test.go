package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	adminRole  = voucherv1.KeyRole_KEY_ROLE_ADMIN
	viewerRole = voucherv1.KeyRole_KEY_ROLE_VIEWER
	tillRole   = voucherv1.KeyRole_KEY_ROLE_TILL
)

var lastShop atomic.Int64

func newShopID() int64 { return 900_000 + lastShop.Add(1) }

// merchant is a shop with one of everything.
type merchant struct {
	shop, voucher, unsold, key int64
	order                      *orderv1.Order
	admin                      harness.Client
}

func newMerchant(t *testing.T, s *harness.Stack, user string) merchant {
	m := merchant{shop: newShopID()}
	made, admin := s.NewKey(t, adminRole, m.shop)
	m.key, m.admin = made.GetKey().GetId(), admin
	m.voucher = s.NewVoucher(t, &voucherv1.Voucher{
		ShopId: m.shop, Title: fmt.Sprint("Dish of ", m.shop), TotalStock: 9, PayValue: 500, Admission: waitlisted,
	})
	m.unsold = s.NewVoucher(t, &voucherv1.Voucher{
		ShopId: m.shop, Title: fmt.Sprint("Draw of ", m.shop), Admission: drawn, BeginTime: harness.In(time.Hour),
	})
	placed := must(s.Backend.Place(t.Context(), m.voucher, user, "click"))(t)
	m.order = must(s.Backend.Pay(t.Context(), placed.GetId(), fmt.Sprint("charge-of-", m.shop)))(t)
	must(s.Backend.RefundOrder(t.Context(), &orderv1.RefundOrderRequest{
		OrderId: placed.GetId(), RequestId: "goodwill", Quantity: new(int32(0)), Amount: new(int64(50)),
	}))(t)
	harness.RequireReason(t, reason.AmountMismatch, failure(s.Backend.PayOrder(t.Context(), &orderv1.PayOrderRequest{
		OrderId: s.Buy(t, m.voucher).GetId(), PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: fmt.Sprint("odd-", m.shop),
		Amount: new(int64(1)),
	})))
	s.AwaitTrueStats(t, m.voucher)
	return m
}

// forShops says what each public RPC does for a shop's admin: it is barred, or takes the key's shop, or the ids that it names.
var forShops = map[string]string{
	"barred": "PlaceOrder JoinWaitlist PayOrder RefusePayment ConfirmRefund EraseUser ListWebhooks ReplayWebhook WatchOrders RelayOrders " +
		"DecrementStock",
	"by shop": "ListVouchers ListKeys ListOrders ListRefunds ListUnmatchedPayments ListOrderEvents WatchOrderEvents GetStatement " +
		"CreateVoucher CreateKey GetCaller",
	"by id": "GetVoucher WatchVoucher UpdateVoucher AdjustStock RevokeKey GetOrder ExtendOrder RedeemOrder UndoRedeem CancelOrder " +
		"RequestRefund ResolveRefund RefundOrder AuditVoucher CancelSale RevokeOrders LeaveWaitlist GetWaitlistEntry ListWaitlistEntries " +
		"GetDraw HoldDraw GetSaleStats",
}

// namesNothing has the fields that look like names, but mean something only within a voucher or an order, or are no secret.
var namesNothing = []protoreflect.Name{"request_id", "user_id", "user_ids", "variant_id", "redeem_code", "shop_id"}

// ask sends JSON to any method, and returns its first answer or its whole error.
func ask(t *testing.T, c harness.Client, method protoreflect.MethodDescriptor, body string) (reason.Reason, string) {
	conn, request, reply := c.VoucherConn(), dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	if method.Parent().Name() == "OrderService" {
		conn = c.OrderConn()
	}
	require.NoError(t, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal([]byte(body), request))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stream := must(conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true},
		fmt.Sprint("/", method.Parent().FullName(), "/", method.Name())))(t)
	require.NoError(t, stream.SendMsg(request))
	if err := stream.RecvMsg(reply); err != nil {
		return client.Reason(err), status.Convert(err).Proto().String()
	}
	return harness.OK, protojson.Format(reply)
}

func TestAShopsKeyFindsOnlyItsShopInEveryRPC(t *testing.T) {
	t.Parallel()
	s, user := harness.Shared(t), harness.Unique("regular")
	ours, theirs := newMerchant(t, s, user), newMerchant(t, s, user)
	_, viewer := s.NewKey(t, viewerRole, ours.shop)
	const nothing = "987654321987"
	named := map[protoreflect.Name][]string{
		"voucher_id": {fmt.Sprint(theirs.voucher), fmt.Sprint(theirs.unsold)}, "voucher": {fmt.Sprint(theirs.voucher)},
		"order_id": {fmt.Sprint(theirs.order.GetId())}, "payment_ref": {theirs.order.GetPaymentRef()}, "key_id": {fmt.Sprint(theirs.key)},
	}
	bodyWith := func(field protoreflect.Name, value string) string {
		const rest = `"request_id": "probe", "delta": 1, "user_ids": ["x"], "update_mask": "title", "dry_run": true}`
		if field == "voucher" {
			return fmt.Sprintf(`{"voucher": {"id": %q, "title": "Taken"}, `+rest, value)
		}
		return fmt.Sprintf(`{%q: %q, `+rest, field, value)
	}
	for _, file := range []protoreflect.FileDescriptor{
		orderv1.File_seckill_order_v1_service_proto, voucherv1.File_seckill_voucher_v1_service_proto,
	} {
		methods := file.Services().Get(0).Methods()
		for i := range methods.Len() {
			method, rule := methods.Get(i), ""
			for kind, names := range forShops {
				if slices.Contains(strings.Fields(names), string(method.Name())) {
					rule = kind
				}
			}
			t.Run(string(method.Name()), func(t *testing.T) {
				require.NotEmpty(t, rule, "say what this RPC does for a shop's key")
				why, answer := ask(t, ours.admin, method, fmt.Sprintf(
					`{"user_id": %q, "begin_time": %q, "end_time": "2999-01-01T00:00:00Z"}`, user,
					time.Now().Add(-time.Hour).Format(time.RFC3339)))
				switch {
				case rule == "barred":
					require.Equal(t, reason.PermissionDenied, why)
					return
				case rule == "by id" || strings.HasPrefix(string(method.Name()), "Create"):
					assert.Equal(t, reason.InvalidArgument, why, "it must name something")
				default:
					assert.Regexp(t, fmt.Sprintf(`[-" ]%d"`, ours.shop), answer)
					assert.NotRegexp(t, fmt.Sprintf(`[-" ]%d"`, theirs.shop), answer)
				}
				fields := method.Input().Fields()
				if fields.ByName("shop_id") != nil {
					why, _ := ask(t, ours.admin, method, bodyWith("shop_id", fmt.Sprint(theirs.shop)))
					assert.Equal(t, reason.PermissionDenied, why)
				}
				for j := range fields.Len() {
					field := fields.Get(j).Name()
					if regexp.MustCompile(`_(ids?|ref|code)$`).MatchString(string(field)) && !slices.Contains(namesNothing, field) {
						require.Contains(t, named, field, "say whose thing this field names")
					}
					for _, value := range named[field] {
						for _, c := range []harness.Client{ours.admin, viewer} {
							why, answer := ask(t, c, method, bodyWith(field, value))
							_, expected := ask(t, c, method, bodyWith(field, nothing))
							assert.Contains(t, []reason.Reason{reason.NotFound, reason.PermissionDenied}, why, field)
							assert.Equal(t, expected,
								regexp.MustCompile(`(voucher|order|key) `+value).ReplaceAllString(answer, "$1 "+nothing), field)
						}
					}
				}
			})
		}
	}
}

func TestAShopRunsItsOwnSales(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Shared(t), t.Context()
	ours, theirs := newMerchant(t, s, "ann"), newMerchant(t, s, "ann")
	create := func(m merchant) *voucherv1.Voucher {
		v := must(m.admin.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{
			RequestId: "monday", Voucher: &voucherv1.Voucher{Title: "Lunch", EndTime: timestamppb.New(time.Unix(4e9, 0)), Hidden: true},
		}))(t).GetVoucher()
		return must(m.admin.Adjust(ctx, v.GetId(), 5, "monday"))(t)
	}
	lunch := create(ours)
	assert.Equal(t, []int64{ours.shop, theirs.shop}, []int64{lunch.GetShopId(), create(theirs).GetShopId()})
	assert.EqualValues(t, 5, create(ours).GetTotalStock())
	must(ours.admin.GetSaleStats(ctx, &orderv1.GetSaleStatsRequest{VoucherId: lunch.GetId()}))(t)
	move := &voucherv1.Voucher{Id: lunch.GetId(), ShopId: theirs.shop}
	harness.RequireReason(t, reason.PermissionDenied, failure(ours.admin.Update(ctx, move, "shop_id")))

	watch := must(ours.admin.WatchVoucher(ctx, &voucherv1.WatchVoucherRequest{VoucherId: lunch.GetId()}))(t)
	must(watch.Recv())(t)
	must(s.Admin.Update(ctx, move, "shop_id"))(t)
	for err := error(nil); err == nil; {
		var update *voucherv1.WatchVoucherResponse
		update, err = watch.Recv()
		require.NotEqual(t, theirs.shop, update.GetVoucher().GetShopId())
	}
	harness.RequireReason(t, reason.RequestIDReused, failure(ours.admin.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{
		RequestId: "monday", Voucher: &voucherv1.Voucher{Title: "Lunch", EndTime: timestamppb.New(time.Unix(4e9, 0)), Hidden: true},
	})))

	harness.RequireReason(t, reason.WrongShop, failure(ours.admin.GetOrder(ctx, &orderv1.GetOrderRequest{
		RedeemCode: theirs.order.GetRedeemCode(),
	})))
	refund := &orderv1.RefundOrderRequest{OrderId: ours.order.GetId(), RequestId: "sorry", AlreadySent: true}
	harness.RequireReason(t, reason.PermissionDenied, failure(ours.admin.RefundOrder(ctx, refund)))
	refund.AlreadySent = false
	must(ours.admin.RefundOrder(ctx, refund))(t)
	history := requireHistory(t, s, ours.order.GetId(), "PLACED PAID PARTLY_REFUNDED PARTLY_REFUNDED")
	assert.Regexp(t, fmt.Sprintf(`^keys\[%d] key-\d+$`, ours.key), history[3].GetActor())

	// A page token is only a place, whoever it was made for.
	all := &orderv1.ListOrdersRequest{PageSize: 1, ShopId: theirs.shop}
	page := must(ours.admin.ListOrders(ctx, &orderv1.ListOrdersRequest{
		PageToken: must(s.Admin.ListOrders(ctx, all))(t).GetNextPageToken(),
	}))(t)
	assert.Equal(t, []int64{ours.voucher, ours.voucher}, xslices.Map(page.GetOrders(), (*orderv1.Order).GetVoucherId))
	harness.RequireReason(t, reason.NotFound,
		failure(s.Admin.ListOrderEvents(ctx, &orderv1.ListOrderEventsRequest{ShopId: ours.shop, OrderId: theirs.order.GetId()})))
}

func TestAShopsListIsNewestFirstAcrossItsVouchers(t *testing.T) {
	t.Parallel()
	s, shop := harness.Shared(t), newShopID()
	var vouchers, want, got []int64
	for range 2 {
		vouchers = append(vouchers, s.NewVoucher(t, &voucherv1.Voucher{ShopId: shop, TotalStock: 9000}))
	}
	harness.Crowd(5100, 200, func(i int) error {
		return failure(s.Backend.Place(t.Context(), vouchers[0], fmt.Sprint(shop, "-", i), "a"))
	})
	for i := range 7 {
		want = slices.Insert(want, 0, s.Buy(t, vouchers[i%2]).GetId())
	}
	for request := (&orderv1.ListOrdersRequest{ShopId: shop, PageSize: 2}); len(got) < len(want); {
		page := must(s.Viewer.ListOrders(t.Context(), request))(t)
		got, request.PageToken = append(got, xslices.Map(page.GetOrders(), (*orderv1.Order).GetId)...), page.GetNextPageToken()
	}
	assert.Equal(t, want, got[:len(want)])
}
