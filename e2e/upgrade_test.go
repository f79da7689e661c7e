package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/e2e/internal/harness"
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

func readRecorded(t *testing.T, file string, into proto.Message) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, protojson.Unmarshal(text, into))
}

func startRestored(t *testing.T, voucherDump, orderDump string) *harness.Stack {
	return harness.Start(t, stack.Config{VoucherDSN: restore(t, voucherDump), OrderDSN: restore(t, orderDump)})
}

func TestTheDataOfEveryReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	releases, err := filepath.Glob("testdata/schema-*")
	require.NoError(t, err)
	require.Contains(t, releases, firstRelease)
	for _, release := range releases {
		var vouchers voucherv1.ListVouchersResponse
		var orders orderv1.ListOrdersResponse
		readRecorded(t, release+"/vouchers.json", &vouchers)
		readRecorded(t, release+"/orders.json", &orders)
		s := startRestored(t, release+"/vouchers.sql", release+"/orders.sql")

		statuses := map[orderv1.OrderStatus]bool{}
		for _, recorded := range orders.GetOrders() {
			statuses[recorded.GetStatus()] = true
			retried, err := s.Backend.Place(t.Context(), recorded.GetVoucherId(), recorded.GetUserId(), recorded.GetRequestId())
			require.NoError(t, err)
			sold := s.Voucher(t, recorded.GetVoucherId())
			recorded.Version, recorded.RedeemRequestId = max(recorded.GetVersion(), 1), retried.GetRedeemRequestId()
			recorded.Quantity, recorded.UnitPrice = 1, recorded.GetPayValue()
			recorded.Terms = &orderv1.OrderTerms{Title: sold.GetTitle(), ShopId: sold.GetShopId(), ActualValue: sold.GetActualValue(), Rules: sold.GetRules()}
			harness.RequireSame(t, recorded, retried)
			if recorded.GetStatus() == orderv1.OrderStatus_ORDER_STATUS_PAID {
				_, err := s.Backend.RedeemOrder(t.Context(), &orderv1.RedeemOrderRequest{RedeemCode: recorded.GetRedeemCode(), RequestId: "till"})
				assert.NoError(t, err)
			}
		}
		assert.Len(t, statuses, len(orderv1.OrderStatus_name)-1, "the dump has an order in every status")
		for _, recorded := range vouchers.GetVouchers() {
			recorded.MaxQuantity, recorded.Admission = 1, voucherv1.Admission_ADMISSION_FIRST_COME
			harness.RequireSame(t, recorded, s.Voucher(t, recorded.GetId()))
			s.Buy(t, recorded.GetId())
			s.AwaitCleanAudit(t, recorded.GetId())
			harness.Await(t, "the sale is counted", func() bool { return s.Stats(t, recorded.GetId()).GetComplete() })
			s.AwaitTrueStats(t, recorded.GetId())
		}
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

	harness.Await(t, "the sale is backfilled", func() bool { return s.Stats(t, old.GetVoucherId()).GetComplete() })
	require.NoError(t, s.Kill("voucher-svc-1"))
	assert.Equal(t, title, must(s.Backend.Redeem(t.Context(), old.GetId(), "scan"))(t).GetTerms().GetTitle())

	// Until then, a till is not told that an order of unknown shop is its own.
	harness.Exec(t, s.OrderDB, "DELETE FROM terms")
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
		orderv1.DiscrepancyKind_DISCREPANCY_KIND_ORDER_WITHOUT_ENTRY: {VoucherDSN: restore(t, voucherBackup), OrderDSN: live.Info().OrderDSN},
		orderv1.DiscrepancyKind_DISCREPANCY_KIND_MISSING_ORDER:       {VoucherDSN: live.Info().VoucherDSN, OrderDSN: restore(t, orderBackup)},
	} {
		found := harness.Start(t, config).Audit(t, voucherID).GetDiscrepancies()
		require.Len(t, found, 1)
		assert.Equal(t, want, found[0].GetKind())
		assert.Equal(t, sinceBackup.GetId(), found[0].GetOrderId())
	}
}
