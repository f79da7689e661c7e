package harness

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// NewVoucher creates a voucher and returns its id. It fills in a title and an end, if the draft has none.
func (s *Stack) NewVoucher(t testing.TB, draft *voucherv1.Voucher) int64 {
	t.Helper()
	draft.Title = cmp.Or(draft.GetTitle(), t.Name())
	draft.EndTime = cmp.Or(draft.GetEndTime(), In(24*time.Hour))
	response, err := s.Admin.Retrying().CreateVoucher(t.Context(), &voucherv1.CreateVoucherRequest{
		Voucher: draft, RequestId: Unique("create"),
	})
	require.NoError(t, err)
	return response.GetVoucher().GetId()
}

// In returns the time d from now.
func In(d time.Duration) *timestamppb.Timestamp { return timestamppb.New(time.Now().Add(d)) }

// Voucher reads a voucher.
func (s *Stack) Voucher(t testing.TB, id int64) *voucherv1.Voucher {
	t.Helper()
	response, err := s.Admin.Retrying().GetVoucher(t.Context(), &voucherv1.GetVoucherRequest{VoucherId: id})
	require.NoError(t, err)
	return response.GetVoucher()
}

// Buy places an order for a new user.
func (s *Stack) Buy(t testing.TB, voucherID int64) *orderv1.Order {
	t.Helper()
	order, err := s.Backend.Retrying().Place(t.Context(), voucherID, Unique("user"), Unique("request"))
	require.NoError(t, err)
	return order
}

// Orders lists all of a voucher's orders, newest first.
func (s *Stack) Orders(t testing.TB, voucherID int64) (orders []*orderv1.Order) {
	t.Helper()
	request := &orderv1.ListOrdersRequest{VoucherId: voucherID, AllUsers: true, PageSize: 1000}
	for {
		page, err := s.Backend.Retrying().ListOrders(t.Context(), request)
		require.NoError(t, err)
		orders = append(orders, page.GetOrders()...)
		request.PageToken = page.GetNextPageToken()
		if request.GetPageToken() == "" {
			return orders
		}
	}
}

// SignIn returns a client that sends a new Token.
func (s *Stack) SignIn(t testing.TB, userID string) Client {
	t.Helper()
	return s.Backend.As(s.Token(t, userID))
}

// Token stores a login token for the user.
func (s *Stack) Token(t testing.TB, userID string) string {
	t.Helper()
	token := Unique("token")
	require.NoError(t, s.Redis.HSet(t.Context(), stack.LoginTokenPrefix+token, stack.LoginTokenField, userID).Err())
	return token
}

// Audit audits a voucher once.
func (s *Stack) Audit(t testing.TB, voucherID int64) *orderv1.Audit {
	t.Helper()
	response, err := s.Admin.Retrying().AuditVoucher(t.Context(), &orderv1.AuditVoucherRequest{VoucherId: voucherID})
	require.NoError(t, err)
	return response.GetAudit()
}

// AwaitCleanAudit waits until none of a voucher's units is in transit and each
// is on sale or in a live order, and returns that audit. Damage fails the test at once.
func (s *Stack) AwaitCleanAudit(t testing.TB, voucherID int64) (audit *orderv1.Audit) {
	t.Helper()
	testenv.Await(t, "every unit is on sale or in a live order", func() bool {
		audit = s.Audit(t, voucherID)
		for _, found := range audit.GetDiscrepancies() {
			require.Equal(t, orderv1.DiscrepancyKind_DISCREPANCY_KIND_STUCK_IN_TRANSIT, found.GetKind(), "%v", audit)
		}
		return audit.GetConsistent() && audit.GetPendingOrders()+audit.GetPendingRestores() == 0 &&
			audit.GetRemainingStock()+audit.GetLiveUnits()+audit.GetConsumedUnits() == audit.GetTotalStock()
	})
	return audit
}

// AwaitSettled waits until the reconciler has acknowledged all of a voucher's ledger.
func (s *Stack) AwaitSettled(t testing.TB, voucherID int64) {
	t.Helper()
	testenv.Await(t, "the ledger is settled", func() bool {
		summary, err := s.Internal.Retrying().SummarizeLedger(t.Context(),
			&voucherv1.SummarizeLedgerRequest{VoucherId: voucherID})
		require.NoError(t, err)
		return summary.GetPosition().GetSettledSequence() == summary.GetPosition().GetLastSequence()
	})
}

// NewKey makes a key, and returns it with a client that holds it.
func (s *Stack) NewKey(t testing.TB, role voucherv1.KeyRole, shopID int64) (*voucherv1.CreateKeyResponse, Client) {
	t.Helper()
	made, err := s.Admin.CreateKey(t.Context(), &voucherv1.CreateKeyRequest{Name: Unique("key"), Role: role, ShopId: shopID})
	require.NoError(t, err)
	return made, s.Admin.As(made.GetSecret())
}
