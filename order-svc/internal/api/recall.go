package api

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/order-svc/internal/recall"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// CancelSale ends a sale for good.
func (s *Server) CancelSale(ctx context.Context, request *orderv1.CancelSaleRequest) (*orderv1.CancelSaleResponse, error) {
	id := request.GetVoucherId()
	if err := cmp.Or(check.ID("voucher_id", id), check.Key("request_id", request.GetRequestId())); err != nil {
		return nil, err
	}
	if err := s.requireVoucher(ctx, id); err != nil { // a mark would fall on the voucher that gets this id later
		return nil, err
	}
	progress, err := s.Recalls.CancelSale(ctx, id, request.GetRequestId(), actor(ctx))
	return &orderv1.CancelSaleResponse{Progress: progressToProto(progress)}, err
}

// RevokeOrders takes back some users' orders, and bars them.
func (s *Server) RevokeOrders(ctx context.Context, request *orderv1.RevokeOrdersRequest) (*orderv1.RevokeOrdersResponse, error) {
	id, userIDs := request.GetVoucherId(), request.GetUserIds()
	if err := cmp.Or(check.ID("voucher_id", id), check.Keys("user_ids", userIDs, protocol.MaxBatch)); err != nil {
		return nil, err
	}
	if err := s.requireVoucher(ctx, id); err != nil {
		return nil, err
	}
	theirs, err := s.Recalls.OrdersOf(ctx, id, userIDs)
	response := &orderv1.RevokeOrdersResponse{Statuses: statusTotals(theirs)}
	if err != nil || request.GetDryRun() {
		return response, err
	}
	progress, err := s.Recalls.Revoke(ctx, id, userIDs, actor(ctx))
	response.Progress = progressToProto(progress)
	return response, err
}

func progressToProto(p recall.Progress) *orderv1.RecallProgress {
	return &orderv1.RecallProgress{TotalOrders: p.Last, SweptOrders: p.Swept, Done: p.Done}
}
