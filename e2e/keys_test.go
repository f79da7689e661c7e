package e2e

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func callerOf(t *testing.T, c harness.Client) (*orderv1.GetCallerResponse, error) {
	return c.GetCaller(t.Context(), &orderv1.GetCallerRequest{})
}

func TestMakingKeys(t *testing.T) {
	t.Parallel()
	s, ctx, shop := harness.Shared(t), t.Context(), newShopID()
	request := &voucherv1.CreateKeyRequest{
		Name: " Owner ", Role: adminRole, ShopId: shop, ExpireTime: harness.In(time.Hour), RequestId: harness.Unique("key"),
	}
	made := must(s.Admin.CreateKey(ctx, request))(t)
	assert.Regexp(t, `^seckill_key_[A-Z2-7]{26}$`, made.GetSecret())
	owner := s.Admin.As(made.GetSecret())
	for replica := range s.Info().OrderAddrs {
		assert.Equal(t, shop, must(callerOf(t, owner.At(replica)))(t).GetShopId(), "it works at once")
	}
	harness.RequireSame(t, &voucherv1.CreateKeyResponse{Key: made.GetKey()}, must(s.Admin.CreateKey(ctx, request))(t))
	request.Role = tillRole
	harness.RequireReason(t, reason.RequestIDReused, failure(s.Admin.CreateKey(ctx, request)))
	harness.RequireReason(t, reason.Unauthenticated, failure(callerOf(t, s.Admin.As(made.GetSecret()+"A"))))

	till := must(owner.CreateKey(ctx, &voucherv1.CreateKeyRequest{
		Name: "Till", Role: tillRole, RequestId: request.GetRequestId(),
	}))(t).GetKey()
	assert.Equal(t, []any{shop, fmt.Sprintf("keys[%d] Owner", made.GetKey().GetId())}, []any{till.GetShopId(), till.GetCreator()})
	harness.RequireSame(t, made.GetKey().GetExpireTime(), till.GetExpireTime())
	for want, bad := range map[string]*voucherv1.CreateKeyRequest{
		"when this key itself expires": {Name: "x", Role: adminRole, ExpireTime: harness.In(2 * time.Hour)},
		"has passed":                   {Name: "x", Role: adminRole, ExpireTime: harness.In(-time.Hour)},
		"cannot be backend":            {Name: "x", Role: voucherv1.KeyRole_KEY_ROLE_BACKEND},
		"must be one line":             {Name: "a\nb", Role: tillRole},
		"must not hold a secret":       {Name: made.GetSecret(), Role: tillRole},
		"60":                           {Name: strings.Repeat("长", 61), Role: tillRole},
		"role":                         {Name: "x"},
	} {
		assert.ErrorContains(t, failure(owner.CreateKey(ctx, bad)), want)
	}
	assert.ErrorContains(t, failure(s.Admin.CreateKey(ctx, &voucherv1.CreateKeyRequest{Name: "x", Role: tillRole})), "shop_id is required")
	first := must(owner.ListKeys(ctx, &voucherv1.ListKeysRequest{PageSize: 1}))(t)
	harness.RequireSame(t, till, first.GetKeys()[0])
	harness.RequireSame(t, &voucherv1.ListKeysResponse{Keys: []*voucherv1.Key{made.GetKey()}},
		must(owner.ListKeys(ctx, &voucherv1.ListKeysRequest{PageToken: first.GetNextPageToken()}))(t))

	brief := must(s.Admin.CreateKey(ctx, &voucherv1.CreateKeyRequest{
		Name: "Brief", Role: viewerRole, ExpireTime: harness.In(3 * time.Second),
	}))(t)
	testenv.Await(t, "it expires", func() bool { return failure(callerOf(t, s.Admin.As(brief.GetSecret()))) != nil })
	assert.ErrorContains(t, failure(callerOf(t, s.Admin.As(brief.GetSecret()))), "has expired")
}

func drain[Message any](stream grpc.ServerStreamingClient[Message]) (err error) {
	for err == nil {
		_, err = stream.Recv()
	}
	return err
}

func TestARevokedKeyStopsWithItsStreamsAndStaysSoWithoutVoucherSvc(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Start(t, stack.Config{OrderReplicas: 2, VoucherReplicas: 2}), t.Context()
	m := newMerchant(t, s, "ann")
	kept, till := s.NewKey(t, tillRole, m.shop)
	ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
	defer cancel()
	events := must(m.admin.WatchOrderEvents(ctx, &orderv1.WatchOrderEventsRequest{}))(t)
	must(events.Recv())(t)
	var watches []grpc.ServerStreamingClient[voucherv1.WatchVoucherResponse]
	for replica := range 2 {
		watches = append(watches, must(m.admin.At(replica).WatchVoucher(ctx, &voucherv1.WatchVoucherRequest{VoucherId: m.voucher}))(t))
		must(watches[replica].Recv())(t)
	}

	revoked := must(s.Admin.RevokeKey(ctx, &voucherv1.RevokeKeyRequest{KeyId: m.key}))(t)
	harness.RequireSame(t, revoked, must(s.Admin.RevokeKey(ctx, &voucherv1.RevokeKeyRequest{KeyId: m.key}))(t))
	for _, err := range []error{drain(events), drain(watches[0]), drain(watches[1])} {
		harness.RequireReason(t, reason.Unauthenticated, err)
	}
	testenv.Await(t, "the copy has both", func() bool {
		return harness.Count(t, s.OrderDB, "SELECT COUNT(*) + COUNT(revoke_time) FROM api_keys") == 3
	})

	for _, process := range []string{"voucher-svc-1", "voucher-svc-2", "order-svc-1"} {
		require.NoError(t, s.Kill(process))
	}
	require.NoError(t, s.Revive(ctx, "order-svc-1"))
	must(till.Retrying().At(0).RedeemOrder(ctx, &orderv1.RedeemOrderRequest{RedeemCode: m.order.GetRedeemCode(), RequestId: "scan"}))(t)
	assert.ErrorContains(t, failure(callerOf(t, m.admin.At(0))), "has been revoked")
	harness.RequireReason(t, reason.Unavailable, failure(callerOf(t, s.Admin.As(kept.GetSecret()+"A").At(0))))

	for _, process := range []string{"voucher-svc-1", "voucher-svc-2", "order-svc-1", "order-svc-2"} {
		assert.NotContains(t, s.Log(t, process), kept.GetSecret())
	}
	assert.Empty(t, tablesWith(t, s, strings.TrimPrefix(kept.GetSecret(), "seckill_key_")))
}

// tablesWith searches every cell of both databases.
func tablesWith(t *testing.T, s *harness.Stack, text string) (found []string) {
	rowsOf := func(db *sql.DB, query string) (all [][]any) {
		rows := must(db.QueryContext(t.Context(), query))(t)
		defer rows.Close()
		for rows.Next() {
			row := xslices.Map(must(rows.Columns())(t), func(string) any { return new([]byte) })
			require.NoError(t, rows.Scan(row...))
			all = append(all, row)
		}
		require.NoError(t, rows.Err())
		return all
	}
	for home, dsn := range map[*sql.DB]string{s.OrderDB: s.Info().OrderDSN, s.VoucherDB: s.Info().VoucherDSN} {
		for _, db := range append(harness.Behind(t, dsn), home) {
			for _, table := range rowsOf(db, "SHOW TABLES") {
				name := string(*table[0].(*[]byte))
				if slices.ContainsFunc(slices.Concat(rowsOf(db, "SELECT * FROM "+name)...), func(cell any) bool {
					return bytes.Contains(*cell.(*[]byte), []byte(text))
				}) {
					found = append(found, name)
				}
			}
		}
	}
	return found
}
