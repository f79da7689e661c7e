package e2e

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func requireInvalid(t *testing.T, field string, err error) {
	t.Helper()
	harness.RequireReason(t, reason.InvalidArgument, err)
	assert.Equal(t, codes.InvalidArgument, status.Code(err))
	assert.Equal(t, field, client.Metadata(err, "field"))
	assert.Contains(t, status.Convert(err).Message(), field)
}

// The stack is private, so that its tables can be compared before and after.
func TestBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{})
	ctx, admin := t.Context(), s.Admin
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5})
	order := s.Buy(t, id)
	voucher, orderID, long := s.Voucher(t, id), order.GetId(), strings.Repeat("x", 129)

	create := func(spoil func(*voucherv1.Voucher)) error {
		draft := &voucherv1.Voucher{Title: "Hotpot", TotalStock: 1, EndTime: harness.In(time.Hour)}
		spoil(draft)
		return failure(admin.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{Voucher: draft}))
	}
	listOrders := func(request *orderv1.ListOrdersRequest) error { return failure(admin.ListOrders(ctx, request)) }
	listVouchers := func(request *voucherv1.ListVouchersRequest) error { return failure(admin.ListVouchers(ctx, request)) }
	pay := func(request *orderv1.PayOrderRequest) error { return failure(admin.PayOrder(ctx, request)) }
	type draft = *voucherv1.Voucher
	yearOne, soon := timestamppb.New(time.Time{}), time.Now().Add(time.Minute).Unix()
	tooManyNanos, negativeNanos := &timestamppb.Timestamp{Seconds: soon, Nanos: 1e9}, &timestamppb.Timestamp{Seconds: soon, Nanos: -1}

	for field, errs := range map[string][]error{
		"voucher_id": {
			failure(admin.Place(ctx, 0, "alice", "")),
			failure(admin.Place(ctx, -1, "alice", "")),
			failure(admin.Adjust(ctx, 0, 1, "restock")),
			failure(admin.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: -1})),
			failure(admin.AuditVoucher(ctx, &orderv1.AuditVoucherRequest{})),
			failure(watch(t, admin, 0).Recv()),
			listOrders(&orderv1.ListOrdersRequest{VoucherId: -1}),
		},
		"user_id": {
			failure(admin.Place(ctx, id, "", "")),
			failure(admin.Place(ctx, id, long, "")),
			failure(admin.Place(ctx, id, strings.Repeat("火", 43), "")),
			listOrders(&orderv1.ListOrdersRequest{UserId: long}),
		},
		"request_id": {
			failure(admin.Place(ctx, id, "alice", long)),
			failure(admin.Redeem(ctx, orderID, "")),
			failure(admin.AskRefund(ctx, orderID, "")),
			failure(admin.Resolve(ctx, orderID, long, approve)),
			failure(admin.Adjust(ctx, id, 1, "")),
		},
		"order_id": {
			failure(admin.Get(ctx, 0)),
			failure(admin.Pay(ctx, -1, "payment")),
			failure(admin.Cancel(ctx, -1)),
			failure(admin.Redeem(ctx, 0, "till")),
			failure(admin.Redeem(ctx, -1, "till")),
		},
		"payment_ref": {failure(admin.Pay(ctx, orderID, "")), failure(admin.Pay(ctx, orderID, long))},
		"pay_type": {
			pay(&orderv1.PayOrderRequest{OrderId: orderID, PaymentRef: "payment"}),
			pay(&orderv1.PayOrderRequest{OrderId: orderID, PaymentRef: "payment", PayType: 99}),
		},
		"amount":   {pay(&orderv1.PayOrderRequest{OrderId: orderID, PaymentRef: "payment", PayType: 1, Amount: proto.Int64(-1)})},
		"decision": {failure(admin.Resolve(ctx, orderID, "refund", 0)), failure(admin.Resolve(ctx, orderID, "refund", 99))},
		"reason": {
			failure(admin.RequestRefund(ctx, &orderv1.RequestRefundRequest{
				OrderId: orderID, RequestId: "refund", Reason: strings.Repeat("x", 501),
			})),
		},
		"redeem_code": {failure(admin.RedeemOrder(ctx, &orderv1.RedeemOrderRequest{RedeemCode: "7KQM", RequestId: "till"}))},
		"page_token": {
			listOrders(&orderv1.ListOrdersRequest{PageToken: "garbled"}),
			listVouchers(&voucherv1.ListVouchersRequest{PageToken: "AAAAAAAAAAAAAAAA"}),
		},
		"page_size": {listOrders(&orderv1.ListOrdersRequest{PageSize: -1}), listVouchers(&voucherv1.ListVouchersRequest{PageSize: -1})},
		"status":    {listOrders(&orderv1.ListOrdersRequest{Status: 99})},
		"state":     {listVouchers(&voucherv1.ListVouchersRequest{State: 99})},
		"begin_time": {
			listOrders(&orderv1.ListOrdersRequest{BeginTime: yearOne}), listOrders(&orderv1.ListOrdersRequest{BeginTime: tooManyNanos}),
		},
		"end_time": {
			listOrders(&orderv1.ListOrdersRequest{BeginTime: harness.In(time.Hour), EndTime: harness.In(0)}),
			listOrders(&orderv1.ListOrdersRequest{EndTime: yearOne}),
			listOrders(&orderv1.ListOrdersRequest{EndTime: negativeNanos}),
		},
		"delta": {
			failure(admin.Adjust(ctx, id, 0, "restock")),
			failure(admin.Adjust(ctx, id, math.MaxInt64, "restock")),
			failure(admin.Adjust(ctx, id, math.MinInt64, "restock")),
		},
		"update_mask": {
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id})),
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id, Title: "Free", TotalStock: 99}, "title", "total_stock")),
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id, RemainingStock: 99}, "remaining_stock")),
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id, Title: "Free"}, slices.Repeat([]string{"title"}, 101)...)),
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id, Title: "Free"}, slices.Repeat([]string{"title"}, 140_000)...)),
		},
		"voucher":    {failure(admin.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{}))},
		"voucher.id": {failure(admin.Update(ctx, nil, "title"))},
		"voucher.title": {
			create(func(v draft) { v.Title = " " }),
			create(func(v draft) { v.Title = strings.Repeat("火", 256) }),
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id}, "title")),
		},
		"voucher.begin_time": {
			create(func(v draft) { v.BeginTime = yearOne }),
			create(func(v draft) { v.BeginTime = negativeNanos }),
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id, BeginTime: yearOne}, "begin_time")),
		},
		"voucher.end_time": {
			create(func(v draft) { v.EndTime = tooManyNanos }),
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id, EndTime: tooManyNanos}, "end_time")),
			create(func(v draft) { v.EndTime = nil }),
			create(func(v draft) { v.BeginTime = harness.In(2 * time.Hour) }),
			create(func(v draft) { v.EndTime = &timestamppb.Timestamp{Seconds: time.Now().UnixMilli()} }),
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id, EndTime: harness.In(-time.Hour)}, "end_time")),
		},
		"voucher.total_stock":    {create(func(v draft) { v.TotalStock = -1 }), create(func(v draft) { v.TotalStock = 1e9 + 1 })},
		"voucher.pay_value":      {create(func(v draft) { v.PayValue = -1 })},
		"voucher.actual_value":   {create(func(v draft) { v.ActualValue = -1 })},
		"voucher.shop_id":        {create(func(v draft) { v.ShopId = -1 })},
		"voucher.rules":          {create(func(v draft) { v.Rules = strings.Repeat("x", 4097) })},
		"voucher.currency":       {create(func(v draft) { v.Currency = "$" })},
		"voucher.per_user_limit": {create(func(v draft) { v.PerUserLimit = -1 })},
		"voucher.payment_window": {
			create(func(v draft) { v.PaymentWindow = durationpb.New(-time.Second) }),
			create(func(v draft) { v.PaymentWindow = &durationpb.Duration{Seconds: 60, Nanos: -1} }),
			failure(admin.Update(ctx, &voucherv1.Voucher{Id: id, PaymentWindow: &durationpb.Duration{Nanos: 2e9}}, "payment_window")),
		},
	} {
		for i, err := range errs {
			t.Run(fmt.Sprint(field, "/", i), func(t *testing.T) { requireInvalid(t, field, err) })
		}
	}
	oversized := create(func(v draft) { v.Rules = strings.Repeat("x", 2<<20) })
	assert.Equal(t, codes.ResourceExhausted, status.Code(oversized))

	assert.Equal(t, 1, harness.Count(t, s.VoucherDB, "SELECT COUNT(*) FROM vouchers"))
	assert.Zero(t, harness.Count(t, s.VoucherDB, "SELECT COUNT(*) FROM adjustments"))
	assert.Equal(t, 1, harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM orders"))
	harness.RequireSame(t, voucher, s.Voucher(t, id))
	harness.RequireSame(t, order, must(admin.Get(ctx, orderID))(t))
}

func TestAnIDThatJavaScriptRoundedPaysNoOrder(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	const buyers = 300
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: buyers})
	require.Equal(t, outcomes{harness.OK: buyers}, harness.Crowd(buyers, 32, func(int) error {
		return failure(s.Backend.Place(t.Context(), id, harness.Unique("user"), "click"))
	}))

	for _, order := range s.Orders(t, id) {
		number := float64(order.GetId())
		printed := must(strconv.ParseInt(strconv.FormatFloat(number, 'f', -1, 64), 10, 64))(t)
		for _, rounded := range []int64{int64(number), printed} {
			harness.RequireReason(t, reason.NotFound, failure(s.Backend.Pay(t.Context(), rounded, harness.Unique("payment"))))
		}
	}
}

// Earlier releases issued even ids too.
func TestAStoredEvenIDStaysValid(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, purchase := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}), firstPurchase(harness.Unique("user"))
	purchase.OrderId = 1<<52 + 2*purchase.GetOrderId()
	decrement(t, s, id, purchase)
	s.AwaitCleanAudit(t, id)

	assert.Equal(t, paid, must(s.Backend.Pay(t.Context(), purchase.GetOrderId(), harness.Unique("payment")))(t).GetStatus())
}

func TestACodeIsRedeemedWhateverPartsItsGroups(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	marks := []string{"_", ".", "——", "ー"}
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: int64(len(marks))})
	for _, mark := range marks {
		order := must(s.Backend.Pay(t.Context(), s.Buy(t, id).GetId(), harness.Unique("payment")))(t)
		typed := strings.ReplaceAll(order.GetRedeemCode(), "-", mark) + "。\r\n"
		used := must(s.Backend.RedeemOrder(t.Context(), &orderv1.RedeemOrderRequest{RedeemCode: typed, RequestId: "till"}))(t).GetOrder()
		assert.Equal(t, order.GetId(), used.GetId(), typed)
	}
}

func TestIdsThatLookAlikeAreDifferent(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	alike := []string{"Ab", "ab", "ab ", " ab", "àb", "ab\x00"}
	id, prefix := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 100, PerUserLimit: int32(len(alike))}), harness.Unique("alike")
	for _, user := range alike {
		for _, request := range alike {
			must(s.Backend.Place(t.Context(), id, prefix+user, request))(t)
		}
		own := must(s.Backend.ListOrders(t.Context(), &orderv1.ListOrdersRequest{UserId: prefix + user}))(t).GetOrders()
		require.Len(t, own, len(alike), "%q", user)
		must(s.Backend.Pay(t.Context(), own[0].GetId(), prefix+user))(t)
	}
	assert.EqualValues(t, len(alike)*len(alike), s.AwaitCleanAudit(t, id).GetLiveOrders())
}

func TestTextComesBackUnchanged(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	const text = "火锅 🍲 '\"`\\ ?; -- %_{*}\n\x1b[0m"
	longest := strings.Repeat("🍲", 4096)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, Title: text, Subtitle: longest[:4*255], Rules: longest, ExternalRef: text})
	v := s.Voucher(t, id)
	assert.Equal(t, []string{text, longest[:4*255], longest, text}, []string{
		v.GetTitle(), v.GetSubtitle(), v.GetRules(), v.GetExternalRef(),
	})

	name := harness.Unique(text)
	orderID := must(s.Backend.Place(t.Context(), id, name, name))(t).GetId()
	must(s.Backend.Pay(t.Context(), orderID, name))(t)
	must(s.Backend.RequestRefund(t.Context(), &orderv1.RequestRefundRequest{OrderId: orderID, RequestId: name, Reason: name}))(t)
	o := must(s.SignIn(t, name).Get(t.Context(), orderID))(t)
	for _, got := range []string{o.GetUserId(), o.GetRequestId(), o.GetPaymentRef(), o.GetRefundRequestId(), o.GetRefundReason()} {
		assert.Equal(t, name, got)
	}
	assert.NotContains(t, s.Log(t, "voucher-svc-1")+s.Log(t, "voucher-svc-2"), "\x1b", "a title could drive the operator's terminal")
}
