package api

import (
	"context"

	"github.com/seckill/seckill/internal/wire"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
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
