package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const everyRole = "admin backend viewer internal buyer public"

var whoMayCall = map[string]string{
	"CreateVoucher":        "admin",
	"UpdateVoucher":        "admin",
	"AdjustStock":          "admin",
	"GetVoucher":           everyRole,
	"ListVouchers":         everyRole,
	"WatchVoucher":         everyRole,
	"CreateKey":            "admin",
	"ListKeys":             "admin viewer",
	"RevokeKey":            "admin",
	"ListKeyChanges":       "internal",
	"RenameUser":           "internal",
	"DecrementStock":       "internal",
	"RestoreStock":         "internal",
	"SnapshotSales":        "internal",
	"ListUnsettledLedgers": "internal",
	"ListLedgerEntries":    "internal",
	"SettleLedgers":        "internal",
	"SummarizeLedger":      "internal",
	"FindWork":             "internal",
	"ReadClock":            "internal",
	"DeclareLapses":        "internal",
	"StopSelling":          "internal",
	"ChangeQueue":          "internal",
	"FindInQueue":          "internal",
	"ListQueue":            "internal",
	"ConsultDraw":          "internal",
	"ListDueQueues":        "internal",
	"MakeOffers":           "internal",
	"ListVoucherVersions":  "internal",

	"ListRefunds":           "admin backend viewer",
	"ConfirmRefund":         "admin backend",
	"ListUnmatchedPayments": "admin backend viewer",
	"RefusePayment":         "admin backend",

	"PlaceOrder":    "admin backend buyer",
	"CancelOrder":   "admin backend buyer",
	"RequestRefund": "admin backend buyer",
	"GetOrder":      "admin backend viewer buyer till",
	"ListOrders":    "admin backend viewer buyer",
	"WatchOrders":   "admin backend viewer buyer",
	"RelayOrders":   "admin backend viewer buyer",
	"GetCaller":     "admin backend viewer buyer till",
	"PayOrder":      "admin backend",
	"RedeemOrder":   "admin backend till",
	"UndoRedeem":    "admin",
	"ExtendOrder":   "admin backend",
	"RefundOrder":   "admin backend",
	"ResolveRefund": "admin backend",
	"CancelSale":    "admin",
	"RevokeOrders":  "admin",
	"AuditVoucher":  "admin viewer",

	"JoinWaitlist":        "admin backend buyer",
	"LeaveWaitlist":       "admin backend buyer",
	"GetWaitlistEntry":    "admin backend viewer buyer",
	"ListWaitlistEntries": "admin backend viewer",
	"GetDraw":             "admin backend viewer buyer public",
	"HoldDraw":            "admin",

	"ListOrderEvents":  "admin backend viewer",
	"WatchOrderEvents": "admin backend viewer",
	"GetSaleStats":     "admin backend viewer",
	"GetStatement":     "admin backend viewer",
	"EraseUser":        "admin",
	"ListWebhooks":     "admin backend viewer",
	"ReplayWebhook":    "admin",
}

func TestEveryRPCAgainstEveryRole(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{})
	roles := map[string]harness.Client{
		"admin": s.Admin, "backend": s.Backend, "viewer": s.Viewer, "internal": s.Internal, "buyer": s.SignIn(t, harness.Unique("user")),
		"public": s.Admin.As(s.Info().Keys.Public), "till": s.Admin.As(s.Info().Keys.Till),
	}
	key := s.Info().Keys.Admin
	badHeaders := []string{
		"", "Bearer", "Bearer " + key[:len(key)-1], "Bearer " + key + "x", "Basic " + key, "Public " + key, strings.Repeat("x", 9000),
	}

	for file, conn := range map[protoreflect.FileDescriptor]func(harness.Client) grpc.ClientConnInterface{
		orderv1.File_seckill_order_v1_service_proto:      harness.Client.OrderConn,
		voucherv1.File_seckill_voucher_v1_service_proto:  harness.Client.VoucherConn,
		voucherv1.File_seckill_voucher_v1_internal_proto: harness.Client.VoucherConn,
	} {
		service := file.Services().Get(0)
		for i := range service.Methods().Len() {
			method := string(service.Methods().Get(i).Name())
			t.Run(method, func(t *testing.T) {
				require.Contains(t, whoMayCall, method, "say who may call this RPC")
				// An empty request suits every method, and on the wire a reply is like a stream's first message.
				call := func(c harness.Client) reason.Reason {
					stream := must(conn(c).NewStream(t.Context(),
						&grpc.StreamDesc{ServerStreams: true}, fmt.Sprint("/", service.FullName(), "/", method)))(t)
					require.NoError(t, stream.SendMsg(&emptypb.Empty{}))
					return client.Reason(stream.RecvMsg(&emptypb.Empty{}))
				}
				for role, c := range roles {
					if strings.Contains(whoMayCall[method], role) {
						assert.Contains(t, []reason.Reason{harness.OK, reason.InvalidArgument, reason.NotFound}, call(c), role)
					} else {
						assert.Equal(t, reason.PermissionDenied, call(c), role)
					}
				}
				for i, header := range badHeaders {
					assert.Equal(t, reason.Unauthenticated, call(s.Admin.WithHeader(header)), "header %d", i)
				}
			})
		}
	}
}
