package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/overhttp"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Each release has a directory under testdata: a dump of both databases, and what the API said of them then.
const firstRelease = "testdata/schema-1"

// restore loads a dump into a new database and returns its DSN.
func restore(t *testing.T, dump string) string {
	statements, err := os.ReadFile(dump)
	require.NoError(t, err)
	dsn := testenv.Database(t)
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	config.MultiStatements = true
	db, err := sql.Open("mysql", config.FormatDSN())
	require.NoError(t, err)
	defer db.Close()
	harness.Exec(t, db, string(statements))
	return dsn
}

// upgraded is restore, and then the change of format.
func upgraded(t *testing.T, dump string) string {
	dsn, service := restore(t, dump), strings.TrimSuffix(filepath.Base(dump), "s.sql")+"-svc"
	migration := harness.Launch(t, service+" migrate --change-format", "SECKILL_MYSQL_DSN="+dsn)
	require.NoError(t, migration.AwaitExit(t), migration.Log(t))
	return dsn
}

func readRecorded(t *testing.T, file string, into proto.Message) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, protojson.Unmarshal(text, into))
}

func startRestored(t *testing.T, voucherDump, orderDump string) *harness.Stack {
	return harness.Start(t, stack.Config{Gateway: true, VoucherDSN: upgraded(t, voucherDump), OrderDSN: upgraded(t, orderDump)})
}

func TestTheDataOfSchema1OpensWhole(t *testing.T) {
	t.Parallel()
	var vouchers voucherv1.ListVouchersResponse
	var orders orderv1.ListOrdersResponse
	readRecorded(t, firstRelease+"/vouchers.json", &vouchers)
	readRecorded(t, firstRelease+"/orders.json", &orders)
	s := startRestored(t, firstRelease+"/vouchers.sql", firstRelease+"/orders.sql")

	statuses := map[orderv1.OrderStatus]bool{}
	for _, recorded := range orders.GetOrders() {
		statuses[recorded.GetStatus()] = true
		retried, err := s.Backend.Place(t.Context(), recorded.GetVoucherId(), recorded.GetUserId(), recorded.GetRequestId())
		require.NoError(t, err)
		sold := s.Voucher(t, recorded.GetVoucherId())
		recorded.Version, recorded.RedeemRequestId = max(recorded.GetVersion(), 1), retried.GetRedeemRequestId()
		recorded.Quantity, recorded.UnitPrice = 1, recorded.GetPayValue()
		if recorded.GetPaymentRef() != "" {
			recorded.PaidAmount = recorded.GetPayValue()
		}
		switch recorded.GetStatus() {
		case paid:
			recorded.UnusedQuantity = 1
		case orderv1.OrderStatus_ORDER_STATUS_REFUNDING:
			recorded.UnusedQuantity, recorded.RequestedQuantity = 1, 1
		case orderv1.OrderStatus_ORDER_STATUS_REFUNDED:
			recorded.RefundedQuantity, recorded.RefundedAmount = 1, recorded.GetPayValue()
		}
		recorded.Terms = &orderv1.OrderTerms{
			Title: sold.GetTitle(), ShopId: sold.GetShopId(), ActualValue: sold.GetActualValue(), Rules: sold.GetRules(),
		}
		harness.RequireSame(t, recorded, retried)
		if recorded.GetStatus() == orderv1.OrderStatus_ORDER_STATUS_PAID {
			_, err := s.Backend.RedeemOrder(t.Context(), &orderv1.RedeemOrderRequest{
				RedeemCode: recorded.GetRedeemCode(), RequestId: "till",
			})
			assert.NoError(t, err)
		}
	}
	assert.Len(t, statuses, len(orderv1.OrderStatus_name)-1, "the dump has an order in every status")
	for _, recorded := range vouchers.GetVouchers() {
		recorded.MaxQuantity, recorded.Admission = 1, voucherv1.Admission_ADMISSION_FIRST_COME
		harness.RequireSame(t, recorded, s.Voucher(t, recorded.GetId()))
		s.Buy(t, recorded.GetId())
		s.AwaitCleanAudit(t, recorded.GetId())
		testenv.Await(t, "the sale is counted", func() bool { return s.Stats(t, recorded.GetId()).GetComplete() })
		s.AwaitTrueStats(t, recorded.GetId())
	}
	requireWholeStatement(t, s, len(vouchers.GetVouchers()))
}

// requireWholeStatement compares a statement of all time with the audits of the first vouchers.
func requireWholeStatement(t *testing.T, s *harness.Stack, vouchers int) {
	want := map[int64][2]int64{}
	for id := int64(1); id <= int64(vouchers); id++ {
		if audit := s.Audit(t, id); audit.GetPaidAmount() > 0 {
			want[id] = [2]int64{audit.GetPaidAmount(), audit.GetRefundedAmount()}
		}
	}
	require.NotEmpty(t, want)
	testenv.Await(t, "the statement agrees with the audits", func() bool {
		got := map[int64][2]int64{}
		allTime := &orderv1.GetStatementRequest{BeginTime: harness.In(-20 * 365 * 24 * time.Hour), EndTime: harness.In(time.Hour)}
		for _, line := range must(s.Viewer.GetStatement(t.Context(), allTime))(t).GetLines() {
			if line.GetPaidAmount() > 0 && line.GetVoucherId() <= int64(vouchers) {
				got[line.GetVoucherId()] = [2]int64{line.GetPaidAmount(), line.GetRefundedAmount()}
			}
		}
		return maps.Equal(want, got)
	})
}

// requireRecorded requires all that was recorded of a JSON value. A later release may add fields.
func requireRecorded(t *testing.T, recorded, got any, path string) {
	t.Helper()
	switch recorded := recorded.(type) {
	case map[string]any:
		require.IsType(t, recorded, got, path)
		for name, value := range recorded {
			requireRecorded(t, value, got.(map[string]any)[name], path+"."+name)
		}
	case []any:
		require.Len(t, got, len(recorded), path)
		for i, value := range recorded {
			requireRecorded(t, value, got.([]any)[i], fmt.Sprint(path, ".", i))
		}
	default:
		require.Equal(t, recorded, got, path)
	}
}

func TestTheDataOfSchema2OpensWhole(t *testing.T) {
	t.Parallel()
	const release, brunch, lunch, sneakers, concert = "testdata/schema-2", 1, 2, 4, 5
	s, ctx := startRestored(t, release+"/vouchers.sql", release+"/orders.sql"), t.Context()
	gateway := overhttp.New(s.Info().GatewayAddr, s.Info().Keys.Admin)
	defer gateway.Close()
	s.Audit(t, brunch) // waits until the services are connected
	requireWholeStatement(t, s, concert)

	var replies map[string]any
	require.NoError(t, json.Unmarshal(must(os.ReadFile(release+"/replies.json"))(t), &replies))
	for path, recorded := range replies {
		var got any
		require.NoError(t, json.Unmarshal(must(gateway.Do(ctx, http.MethodGet, "/v1"+path, nil))(t), &got))
		requireRecorded(t, recorded, got, path)
	}
	for _, dump := range []string{"/vouchers.sql", "/orders.sql"} {
		statements := string(must(os.ReadFile(release + dump))(t))
		for _, table := range regexp.MustCompile("CREATE TABLE `(\\w+)`").FindAllStringSubmatch(statements, -1) {
			require.Contains(t, statements, "INSERT INTO `"+table[1]+"`", "the dump has something in every table")
		}
	}

	owed := map[string]int64{}
	for _, r := range must(s.Admin.ListRefunds(ctx, &orderv1.ListRefundsRequest{}))(t).GetRefunds() {
		assert.Equal(t, orderv1.RefundState_REFUND_STATE_UNTRACKED, r.GetState())
		owed[r.GetPaymentRef()] += r.GetAmount()
	}
	statuses := map[orderv1.OrderStatus]bool{}
	for _, o := range must(s.Admin.ListOrders(ctx, &orderv1.ListOrdersRequest{}))(t).GetOrders() {
		statuses[o.GetStatus()] = true
		assert.Equal(t, o.GetRefundedAmount(), owed[o.GetPaymentRef()])
		if !strings.HasPrefix(o.GetRequestId(), "seckill:") {
			harness.RequireSame(t, o, must(s.Backend.PlaceMany(ctx, o.GetVoucherId(), o.GetUserId(), o.GetRequestId(), o.GetQuantity()))(t))
		}
		switch {
		case o.GetStatus() == paid:
			must(s.Backend.RedeemOrder(ctx, &orderv1.RedeemOrderRequest{RedeemCode: o.GetRedeemCode(), RequestId: "till"}))(t)
		case o.GetStatus() == unpaid && o.GetVoucherId() == brunch:
			must(s.Backend.Pay(ctx, o.GetId(), harness.Unique("payment")))(t)
		case o.GetUserId() == "too-late":
			late := &orderv1.PayOrderRequest{OrderId: o.GetId(), PayType: 1, PaymentRef: fmt.Sprint("charge-", o.GetId()), Reacquire: true}
			harness.RequireReason(t, reason.OrderExpired, failure(s.Backend.PayOrder(ctx, late)))
			assert.Equal(t, o.GetPayValue(), owed[late.GetPaymentRef()])
		}
	}
	assert.Len(t, statuses, len(orderv1.OrderStatus_name)-1, "the dump has an order in every status")
	harness.RequireReason(t, reason.UserBarred, failure(s.Backend.Place(ctx, brunch, "bot-1", "again")))
	assert.Equal(t, 2998, s.Stats(t, sneakers).GetExtendedUntil().AsTime().Year())
	s.Buy(t, lunch)
	for _, id := range []int64{sneakers, concert} {
		head := must(s.Viewer.ListWaitlistEntries(ctx, &orderv1.ListWaitlistEntriesRequest{
			VoucherId: id, WaitingOnly: true,
		}))(t).GetEntries()[0]
		must(s.Admin.Adjust(ctx, id, 1, harness.Unique("restock")))(t)
		testenv.Await(t, "the head of the queue has its offer", func() bool { return s.Orders(t, id)[0].GetUserId() == head.GetUserId() })
	}
	for id := int64(brunch); id <= concert; id++ {
		s.AwaitCleanAudit(t, id)
		s.AwaitTrueStats(t, id)
	}
}

func TestTheReleasesOrdersKeepTheTermsOfTheUpgrade(t *testing.T) {
	t.Parallel()
	s := startRestored(t, firstRelease+"/vouchers.sql", firstRelease+"/orders.sql")
	var recorded orderv1.ListOrdersResponse
	readRecorded(t, firstRelease+"/orders.json", &recorded)
	old := recorded.GetOrders()[slices.IndexFunc(recorded.GetOrders(), func(o *orderv1.Order) bool { return o.GetStatus() == paid })]
	title := s.Voucher(t, old.GetVoucherId()).GetTitle()
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: old.GetVoucherId(), Title: "Edited"}, "title"))(t)

	testenv.Await(t, "the sale is backfilled", func() bool { return s.Stats(t, old.GetVoucherId()).GetComplete() })
	require.NoError(t, s.Kill("voucher-svc-1"))
	assert.Equal(t, title, must(s.Backend.Redeem(t.Context(), old.GetId(), "scan"))(t).GetTerms().GetTitle())

	// Until then, a till is not told that an order of unknown shop is its own.
	harness.Exec(t, s.OrderDB, "UPDATE terms SET title = NULL")
	require.NoError(t, s.Kill("order-svc-1"))
	require.NoError(t, s.Revive(t.Context(), "order-svc-1"))
	assert.Nil(t, must(s.Backend.Retrying().Get(t.Context(), old.GetId()))(t).GetTerms())
	atAnotherShop := &orderv1.RedeemOrderRequest{OrderId: old.GetId(), RequestId: "scan", ShopId: 99}
	harness.RequireReason(t, reason.Unavailable, failure(s.Backend.RedeemOrder(t.Context(), atAnotherShop)))
}

func TestTheAuditSeesOneDatabaseRestoredToAnOlderPoint(t *testing.T) {
	t.Parallel()
	const voucherID = 1
	voucherBackup, orderBackup := firstRelease+"/vouchers.sql", firstRelease+"/orders.sql"
	live := startRestored(t, voucherBackup, orderBackup)
	sinceBackup := live.Buy(t, voucherID)
	live.AwaitSettled(t, voucherID)
	require.NoError(t, live.Kill("order-svc-1"))

	for want, config := range map[orderv1.DiscrepancyKind]stack.Config{
		orderv1.DiscrepancyKind_DISCREPANCY_KIND_ORDER_WITHOUT_ENTRY: {
			VoucherDSN: upgraded(t, voucherBackup), OrderDSN: live.Info().OrderDSN,
		},
		orderv1.DiscrepancyKind_DISCREPANCY_KIND_MISSING_ORDER: {
			VoucherDSN: live.Info().VoucherDSN, OrderDSN: upgraded(t, orderBackup),
		},
	} {
		found := harness.Start(t, config).Audit(t, voucherID).GetDiscrepancies()
		require.Len(t, found, 1)
		assert.Equal(t, want, found[0].GetKind())
		assert.Equal(t, sinceBackup.GetId(), found[0].GetOrderId())
	}
}
