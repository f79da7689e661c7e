package harness

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/testenv"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// AwaitEvents follows the feed until it has given at least count events, and returns them with the next cursor.
func (s *Stack) AwaitEvents(
	t testing.TB, count int, request *orderv1.ListOrderEventsRequest,
) (events []*orderv1.OrderEvent, cursor string) {
	t.Helper()
	request = proto.CloneOf(request)
	testenv.Await(t, "the events are published", func() bool {
		page, err := s.Viewer.Retrying().ListOrderEvents(t.Context(), request)
		require.NoError(t, err)
		events, request.Cursor = append(events, page.GetEvents()...), page.GetNextCursor()
		return len(events) >= count && page.GetCaughtUp()
	})
	return events, request.GetCursor()
}

// Stats reads a sale's statistics.
func (s *Stack) Stats(t testing.TB, voucherID int64) *orderv1.SaleStats {
	t.Helper()
	response, err := s.Viewer.Retrying().GetSaleStats(t.Context(), &orderv1.GetSaleStatsRequest{VoucherId: voucherID})
	require.NoError(t, err)
	return response.GetStats()
}

// AwaitTrueStats waits until a sale's statistics agree with its orders.
func (s *Stack) AwaitTrueStats(t testing.TB, voucherID int64) (stats *orderv1.SaleStats) {
	t.Helper()
	testenv.Await(t, "the statistics agree with the orders", func() bool {
		stats = s.Stats(t, voucherID)
		orders := map[orderv1.OrderStatus]int64{}
		units := map[orderv1.OrderStatus]int64{}
		money := map[orderv1.OrderStatus]int64{}
		refunded := map[orderv1.OrderStatus]int64{}
		unplaced := int64(0)
		for _, o := range s.Orders(t, voucherID) {
			orders[o.GetStatus()]++
			money[o.GetStatus()] += o.GetPayValue() - o.GetDiscount() + o.GetSurcharge()
			refunded[o.GetStatus()] += o.GetRefundedAmount()
			units[o.GetStatus()] += int64(o.GetQuantity())
			unplaced++
		}
		for _, interval := range stats.GetTimeline() {
			unplaced -= interval.GetOrders()
		}
		for _, total := range stats.GetStatuses() {
			if status := total.GetStatus(); total.GetOrders() != orders[status] || total.GetUnits() != units[status] ||
				total.GetPayValue() != money[status] || total.GetRefundedAmount() != refunded[status] {
				return false
			}
		}
		return unplaced == 0
	})
	return stats
}
