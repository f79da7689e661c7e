package api

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/store"
)

// ReadClock returns the database's time.
func (s *Server) ReadClock(ctx context.Context, _ *voucherv1.ReadClockRequest) (*voucherv1.ReadClockResponse, error) {
	now, err := s.store.Now(ctx)
	return &voucherv1.ReadClockResponse{ServerTime: wire.Timestamp(now)}, err
}

// FindWork says which of order-svc's jobs have anything to do.
func (s *Server) FindWork(ctx context.Context, _ *voucherv1.FindWorkRequest) (*voucherv1.FindWorkResponse, error) {
	work, err := s.store.FindWork(ctx)
	return &voucherv1.FindWorkResponse{Unsettled: work.Unsettled, Offers: work.Offers, Lapses: work.Lapses}, err
}

// DeclareLapses makes the lapses that are due final.
func (s *Server) DeclareLapses(ctx context.Context, _ *voucherv1.DeclareLapsesRequest) (*voucherv1.DeclareLapsesResponse, error) {
	ids, err := s.store.DeclareLapses(ctx)
	return &voucherv1.DeclareLapsesResponse{VoucherIds: ids}, err
}

// RenameUser does a part of an erasure.
func (s *Server) RenameUser(ctx context.Context, request *voucherv1.RenameUserRequest) (*voucherv1.RenameUserResponse, error) {
	if err := cmp.Or(check.Key("user_id", request.GetUserId()), check.OptionalKey("alias", request.GetAlias())); err != nil {
		return nil, err
	}
	traces, next, err := s.store.Rename(ctx, request.GetUserId(), request.GetAlias(), request.GetAfterVoucherId(),
		request.GetExceptVoucherIds())
	return &voucherv1.RenameUserResponse{NextAfterVoucherId: next, Traces: xslices.Map(traces, func(t store.Trace) *voucherv1.UserTrace {
		return &voucherv1.UserTrace{VoucherId: t.VoucherID, HasLimit: t.HasLimit, HasBar: t.HasBar, Waits: t.Waits, InTransit: t.InTransit}
	})}, err
}
