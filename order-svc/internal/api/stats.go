package api

import (
	"context"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// GetSaleStats reads a few rows, however large the sale.
func (s *Server) GetSaleStats(
	ctx context.Context, request *orderv1.GetSaleStatsRequest,
) (*orderv1.GetSaleStatsResponse, error) {
	id := request.GetVoucherId()
	if err := check.ID("voucher_id", id); err != nil {
		return nil, err
	}
	sale, complete, err := s.Feed.Stats(ctx, id)
	if err == nil && sale.PlacedThrough == 0 { // it has sold nothing, or does not exist
		_, err = s.Vouchers.Position(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	refusals, err := s.Orders.Refusals(ctx, id)
	if err != nil {
		return nil, err
	}
	extendedUntil, err := s.Orders.ExtendedUntil(ctx, id)
	if err != nil {
		return nil, err
	}
	result := statsToProto(sale)
	result.VoucherId, result.Complete, result.ExtendedUntil = id, complete, wire.Timestamp(extendedUntil)
	for why, calls := range refusals {
		result.Refusals[string(why)] = calls
	}
	return &orderv1.GetSaleStatsResponse{Stats: result}, nil
}

func statsToProto(sale *stats.Sale) *orderv1.SaleStats {
	timeline := sale.Timeline
	result := &orderv1.SaleStats{
		Currency: sale.Currency, Offers: sale.Offers, Interval: &durationpb.Duration{Seconds: max(timeline.Step, 1)},
		Refusals: map[string]int64{},
	}
	result.Statuses = statusTotals(sale)
	for _, id := range slices.Sorted(maps.Keys(sale.Variants)) {
		result.Variants = append(result.Variants, &orderv1.VariantStats{VariantId: id, Statuses: statusTotals(sale.Part(id))})
	}
	for i, orders := range timeline.Orders {
		begin := time.Unix(timeline.Begin+int64(i)*timeline.Step, 0)
		result.Timeline = append(result.Timeline, &orderv1.TimelineInterval{
			BeginTime: wire.Timestamp(begin), Orders: orders,
		})
	}
	return result
}

func statusTotals(sale *stats.Sale) (totals []*orderv1.StatusTotal) {
	for status := range order.Statuses {
		t, money := sale.Total(status)
		totals = append(totals, &orderv1.StatusTotal{
			Status: orderv1.OrderStatus(status), Orders: t.Orders, Units: t.Units, PayValue: money.Value,
			RefundedAmount: money.Refunded, RefundableAmount: &money.Refundable,
		})
	}
	return totals
}
