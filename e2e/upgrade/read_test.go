//go:build upgrade

package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/seckill/seckill/e2e/internal/harness"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// reading is all that the API says of an installation, by a name for each answer.
type reading map[string]proto.Message

func readOrders(t *testing.T, s *harness.Stack, voucherIDs ...int64) reading {
	r := reading{}
	for _, id := range voucherIDs {
		r[fmt.Sprint("voucher ", id)] = s.Voucher(t, id)
		r[fmt.Sprint("audit ", id)] = s.Audit(t, id)
		request := &orderv1.ListOrdersRequest{VoucherId: id, PageSize: 100}
		for page, more := 0, true; more; page, more = page+1, request.GetPageToken() != "" {
			listed := must(s.Admin.ListOrders(t.Context(), request))(t)
			r[fmt.Sprint("page ", page, " of voucher ", id)], request.PageToken = listed, listed.GetNextPageToken()
		}
	}
	return r
}

// readEverything adds what schema 2 brought.
func readEverything(t *testing.T, s *harness.Stack, voucherIDs ...int64) reading {
	r, ctx := readOrders(t, s, voucherIDs...), t.Context()
	for _, id := range voucherIDs {
		r[fmt.Sprint("stats ", id)] = s.Stats(t, id)
		queue := must(s.Admin.ListWaitlistEntries(ctx, &orderv1.ListWaitlistEntriesRequest{VoucherId: id, PageSize: 1000}))(t)
		for _, entry := range queue.GetEntries() {
			r[fmt.Sprint("ticket ", entry.GetTicket(), " of voucher ", id)] = entry
		}
		if s.Voucher(t, id).GetAdmission() == voucherv1.Admission_ADMISSION_DRAW {
			r[fmt.Sprint("draw ", id)] = must(s.Admin.GetDraw(ctx, &orderv1.GetDrawRequest{VoucherId: id}))(t).GetDraw()
		}
		request := &orderv1.ListOrderEventsRequest{VoucherId: id, PageSize: 100}
		for page, more := 0, true; more; page++ {
			listed := must(s.Admin.ListOrderEvents(ctx, request))(t)
			request.Cursor, more = listed.GetNextCursor(), !listed.GetCaughtUp()
			for _, event := range listed.GetEvents() {
				r[fmt.Sprint("event ", event.GetId())] = event
			}
		}
		for _, o := range s.Orders(t, id) {
			if o.GetPaymentRef() != "" {
				r["payment "+o.GetPaymentRef()] = must(s.Admin.GetOrder(ctx, &orderv1.GetOrderRequest{PaymentRef: o.GetPaymentRef()}))(t)
			}
			if o.GetRedeemCode() != "" {
				r["code "+o.GetRedeemCode()] = must(s.Admin.GetOrder(ctx, &orderv1.GetOrderRequest{RedeemCode: o.GetRedeemCode()}))(t)
			}
		}
	}
	return r
}

// requireSame compares two readings. The second may also have the fields that are named as new.
func requireSame(t *testing.T, before, after reading, newFields ...protoreflect.Name) {
	t.Helper()
	require.ElementsMatch(t, slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	for name, was := range before {
		is := proto.Clone(after[name])
		require.NoError(t, protorange.Range(is.ProtoReflect(), func(values protopath.Values) error {
			if message, isMessage := values.Index(-1).Value.Interface().(protoreflect.Message); isMessage {
				for _, field := range newFields {
					if added := message.Descriptor().Fields().ByName(field); added != nil {
						message.Clear(added)
					}
				}
			}
			return nil
		}))
		harness.RequireSame(t, was, is)
	}
}
