package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/recall"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// CancelSale ends a sale for good.
func (s *Server) CancelSale(
	ctx context.Context, request *orderv1.CancelSaleRequest,
) (*orderv1.CancelSaleResponse, error) {
	if err := check.Key("request_id", request.GetRequestId()); err != nil && !request.GetDryRun() {
		return nil, err
	}
	r, err := s.recallOf(ctx, request.GetVoucherId(), request.GetExpectedStatuses())
	if err != nil {
		return nil, err
	}
	if request.GetDryRun() {
		found, err := s.Recalls.Preview(ctx, r)
		if err != nil {
			return nil, err
		}
		return &orderv1.CancelSaleResponse{Statuses: statusTotals(found)}, nil
	}
	r.Why, r.RequestID, r.AlreadySent = order.SaleCancelled, request.GetRequestId(), request.GetAlreadySent()
	progress, err := s.Recalls.Begin(ctx, r)
	return &orderv1.CancelSaleResponse{Progress: progressToProto(progress)}, err
}

// RevokeOrders takes back some users' orders, and bars them.
func (s *Server) RevokeOrders(
	ctx context.Context, request *orderv1.RevokeOrdersRequest,
) (*orderv1.RevokeOrdersResponse, error) {
	if err := check.Keys("user_ids", request.GetUserIds(), protocol.MaxBatch); err != nil {
		return nil, err
	}
	r, err := s.recallOf(ctx, request.GetVoucherId(), request.GetExpectedStatuses())
	if err != nil {
		return nil, err
	}
	r.UserIDs = request.GetUserIds()
	r.Why, r.RequestID, r.AlreadySent = order.Revoked, order.RevokedRequestID, request.GetAlreadySent()
	preview := r
	if !request.GetDryRun() {
		preview.Expected = nil // a repeat finds other figures, and only Begin can tell that it is one
	}
	found, err := s.Recalls.Preview(ctx, preview)
	if err != nil {
		return nil, err
	}
	response := &orderv1.RevokeOrdersResponse{Statuses: statusTotals(found)}
	if request.GetDryRun() {
		response.UnknownUserIds, err = s.Recalls.UnknownUsers(ctx, r.VoucherID, r.UserIDs)
		return response, err
	}
	progress, err := s.Recalls.Begin(ctx, r)
	response.Progress = progressToProto(progress)
	return response, err
}

// recallOf checks what both kinds of recall are given.
func (s *Server) recallOf(
	ctx context.Context, voucherID int64, expected []*orderv1.StatusTotal,
) (recall.Request, error) {
	totals, err := totalsFromProto(expected)
	if err := cmp.Or(check.ID("voucher_id", voucherID), err); err != nil {
		return recall.Request{}, err
	}
	// A mark for a voucher that does not exist would fall on the one that gets this id later.
	return recall.Request{VoucherID: voucherID, Recall: order.Recall{Actor: actor(ctx)}, Expected: totals}, s.requireVoucher(ctx, voucherID)
}

func totalsFromProto(expected []*orderv1.StatusTotal) (totals []recall.Total, err error) {
	for i, t := range expected {
		field, status := fmt.Sprintf("expected_statuses[%d].status", i), order.Status(t.GetStatus())
		if err := wire.RequireEnum(field, t.GetStatus()); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(totals, func(earlier recall.Total) bool { return earlier.Status == status }) {
			return nil, reason.Invalid(field, "names %s again; give each status once", status)
		}
		totals = append(totals, recall.Total{
			Status: status, Orders: t.GetOrders(), Units: t.GetUnits(), Money: t.GetPayValue(), Refundable: t.RefundableAmount,
		})
	}
	return totals, nil
}

func progressToProto(p recall.Progress) *orderv1.RecallProgress {
	return &orderv1.RecallProgress{TotalOrders: p.Last, SweptOrders: p.Swept, Done: p.Done}
}
