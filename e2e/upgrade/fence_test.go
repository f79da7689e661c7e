//go:build upgrade

package upgrade

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func settingsOf(r *release, dsn string) []string {
	keys := r.Info().Keys
	return []string{
		"SECKILL_MYSQL_DSN=" + dsn, "SECKILL_ADMIN_KEYS=" + keys.Admin, "SECKILL_INTERNAL_KEYS=" + keys.Internal,
		"SECKILL_REDIS_URL=redis://" + r.Info().RedisAddr, "SECKILL_VOUCHER_ADDRS=" + r.Info().VoucherAddrs[0],
		"SECKILL_CHANGE_FORMAT=true", // which nothing reads
	}
}

// checksums has a line for each table.
func checksums(t *testing.T, db *sql.DB) (sums []string) {
	var tables string
	require.NoError(t, db.QueryRow(`SELECT GROUP_CONCAT(table_name) FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_name NOT LIKE 'goose%'`).Scan(&tables))
	for table := range strings.SplitSeq(tables, ",") {
		var name, sum string
		require.NoError(t, db.QueryRow("CHECKSUM TABLE "+table).Scan(&name, &sum))
		sums = append(sums, name+" "+sum)
	}
	return sums
}

func TestANewReleaseThatStartsInMidSaleRefusesAndTheOldOneGoesOn(t *testing.T) {
	t.Parallel()
	old := startRelease(t, *schema2)
	id := old.newVoucher(t, &voucherv1.Voucher{})
	for service, dsn := range map[string]string{"order-svc": old.orderDSN, "voucher-svc": old.voucherDSN} {
		for _, command := range []string{" migrate", " serve"} {
			replica := harness.Launch(t, service+command, settingsOf(old, dsn)...)
			require.Error(t, replica.AwaitExit(t))
			assert.Contains(t, replica.Log(t), "`migrate --change-format`")
		}
		harness.Launch(t, service+" serve --no-migrate", settingsOf(old, dsn)...).AwaitLog(t, "`migrate --change-format`")
		old.Buy(t, id)
	}
	assert.EqualValues(t, 2, old.AwaitCleanAudit(t, id).GetLiveOrders())
}

func TestAReplicaThatWasLeftRunningCommitsNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	old, ctx := startRelease(t, *schema2), t.Context()
	id := old.newVoucher(t, &voucherv1.Voucher{TotalStock: 1_000_000})
	queue := old.newVoucher(t, &voucherv1.Voucher{Admission: voucherv1.Admission_ADMISSION_WAITLIST})
	first := old.Buy(t, id)
	var confirmed sync.Map
	var over atomic.Bool
	var buyers sync.WaitGroup
	for range 8 {
		buyers.Go(func() {
			for !over.Load() {
				o, err := old.Backend.Place(ctx, id, harness.Unique("user"), "click")
				if err == nil {
					confirmed.Store(o.GetId(), true)
				} else if client.Reason(err) == reason.Internal {
					return
				}
			}
		})
	}
	testenv.Await(t, "the sale is under way", func() bool { return len(old.Orders(t, id)) > 100 })

	changeFormat(t, "order-svc", old.orderDSN)
	changeFormat(t, "voucher-svc", old.voucherDSN)
	over.Store(true)
	buyers.Wait()

	before := slices.Concat(checksums(t, old.OrderDB), checksums(t, old.VoucherDB))
	for _, step := range stepsOfSchema2 {
		assert.Error(t, step(ctx, old.Admin, first.GetId(), "a"))
	}
	for i, err := range []error{
		only(old.Backend.Place(ctx, id, "ann", "click")),
		only(old.Backend.JoinWaitlist(ctx, &orderv1.JoinWaitlistRequest{VoucherId: queue, UserId: "ann"})),
		only(old.Admin.ExtendOrder(ctx, &orderv1.ExtendOrderRequest{VoucherId: id, PayDeadline: harness.In(48 * time.Hour)})),
		only(old.Admin.CancelSale(ctx, &orderv1.CancelSaleRequest{VoucherId: id, RequestId: "stop"})),
		only(old.Admin.RevokeOrders(ctx, &orderv1.RevokeOrdersRequest{VoucherId: id, UserIds: []string{"ann"}})),
		only(old.Admin.Adjust(ctx, id, 1, "restock")),
		only(old.Admin.Update(ctx, &voucherv1.Voucher{Id: id, Paused: true}, "paused")),
		only(old.Admin.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{
			Voucher: &voucherv1.Voucher{Title: "New", EndTime: harness.In(time.Hour)},
		})),
	} {
		assert.Error(t, err, "call %d", i)
	}
	old.Stop() // which flushes what a replica has counted
	assert.Equal(t, before, slices.Concat(checksums(t, old.OrderDB), checksums(t, old.VoucherDB)))

	s := harness.Start(t, stack.Config{OrderDSN: old.orderDSN, VoucherDSN: old.voucherDSN})
	s.AwaitCleanAudit(t, id)
	confirmed.Range(func(orderID, _ any) bool { return assert.NoError(t, only(s.Admin.Get(ctx, orderID.(int64)))) })
}

// Each service's database has its own format here, so only their calls to each other can go wrong.
func TestServicesOfTwoFormatsRefuseEachOther(t *testing.T) {
	t.Parallel()
	for oldService, newService := range map[string]string{"order-svc": "voucher-svc", "voucher-svc": "order-svc"} {
		t.Run("an old "+oldService, func(t *testing.T) {
			mixed := t.TempDir()
			require.NoError(t, os.Symlink(filepath.Join(*schema2, oldService), filepath.Join(mixed, oldService)))
			require.NoError(t, os.Symlink(filepath.Join(testenv.BinDir(t), newService), filepath.Join(mixed, newService)))
			s := harness.Start(t, stack.Config{BinDir: mixed})
			id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, Admission: voucherv1.Admission_ADMISSION_WAITLIST})
			before := checksums(t, s.VoucherDB)

			testenv.Await(t, "order-svc has been refused", func() bool {
				harness.RequireReason(t, reason.Unavailable, only(s.Backend.Place(t.Context(), id, "ann", "click")))
				return strings.Contains(s.Log(t, "order-svc-1"), "Unimplemented")
			})
			harness.RequireReason(t, reason.Unavailable,
				only(s.Backend.JoinWaitlist(t.Context(), &orderv1.JoinWaitlistRequest{VoucherId: id, UserId: "ann"})))
			purchase := must(proto.Marshal(&voucherv1.Purchase{UserId: "ann", PurchaseNumber: 1, OrderId: 1, RequestId: "click"}))(t)
			idField, purchasesField := protowire.Number(1), protowire.Number(2) // as schema 2 numbered them
			if newService == "order-svc" {
				idField, purchasesField = 3, 4
			}
			request := &emptypb.Empty{}
			request.ProtoReflect().SetUnknown(slices.Concat(
				protowire.AppendVarint(protowire.AppendTag(nil, idField, protowire.VarintType), uint64(id)),
				protowire.AppendBytes(protowire.AppendTag(nil, purchasesField, protowire.BytesType), purchase)))
			harness.RequireReason(t, reason.InvalidArgument,
				s.Internal.VoucherConn().Invoke(t.Context(),
					voucherv1.VoucherService_DecrementStock_FullMethodName, request, &emptypb.Empty{}))

			assert.Equal(t, before, checksums(t, s.VoucherDB))
			assert.Equal(t, newService == "order-svc", strings.Contains(s.Log(t, "order-svc-1"), "run the same release of both"))
		})
	}
}
