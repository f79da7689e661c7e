package textbook

import (
	"context"
	"database/sql"
	"errors"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc/codes"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const vouchersTable = `CREATE TABLE IF NOT EXISTS vouchers (
	id          BIGINT AUTO_INCREMENT PRIMARY KEY,
	total_stock BIGINT NOT NULL,
	stock       BIGINT NOT NULL,
	version     BIGINT NOT NULL DEFAULT 0)`

type voucherService struct {
	voucherv1.UnimplementedVoucherServiceServer
	technique Technique
	director  directorURL
	db        *mysqldb.Pool
	redis     *redis.Client
}

// CreateVoucher reads only total_stock. The sale opens at once and never closes.
func (s *voucherService) CreateVoucher(
	ctx context.Context, request *voucherv1.CreateVoucherRequest,
) (*voucherv1.CreateVoucherResponse, error) {
	stock := request.GetVoucher().GetTotalStock()
	inserted, err := s.db.DB().ExecContext(ctx, "INSERT INTO vouchers (total_stock, stock) VALUES (?, ?)", stock, stock)
	if err != nil {
		return nil, err
	}
	id, err := inserted.LastInsertId()
	if err == nil && !s.technique.sellsFromMySQL() {
		err = s.redis.Set(ctx, keysOf(id).stock, stock, 0).Err()
	}
	return &voucherv1.CreateVoucherResponse{
		Voucher: &voucherv1.Voucher{Id: id, TotalStock: stock, RemainingStock: stock},
	}, err
}

// GetVoucher returns the stock from wherever the technique sells it.
func (s *voucherService) GetVoucher(
	ctx context.Context, request *voucherv1.GetVoucherRequest,
) (*voucherv1.GetVoucherResponse, error) {
	v := &voucherv1.Voucher{Id: request.GetVoucherId()}
	err := s.db.DB().QueryRowContext(ctx,
		"SELECT total_stock, stock FROM vouchers WHERE id = ?", v.Id).Scan(&v.TotalStock, &v.RemainingStock)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, refusal(codes.NotFound, reason.NotFound, "there is no such voucher")
	}
	if err == nil && !s.technique.sellsFromMySQL() {
		v.RemainingStock, err = s.redis.Get(ctx, keysOf(v.Id).stock).Int64()
		if errors.Is(err, redis.Nil) {
			err = nil // Redis has lost the sale, so nothing is on offer
		}
	}
	return &voucherv1.GetVoucherResponse{Voucher: v}, err
}

// DecrementStock takes a unit for each purchase, also for one that it has seen before.
func (s *voucherService) DecrementStock(
	ctx context.Context, request *voucherv1.DecrementStockRequest,
) (*voucherv1.DecrementStockResponse, error) {
	if !s.technique.sellsFromMySQL() {
		return s.UnimplementedVoucherServiceServer.DecrementStock(ctx, request)
	}
	response := &voucherv1.DecrementStockResponse{}
	for _, asked := range request.GetPurchases() {
		p, err := newPurchase(request.GetVoucherId(), asked.GetUserId(), asked.GetRequestId(), s.director)
		if err != nil {
			return nil, err
		}
		taken, err := recipes[s.technique].decrement(s, ctx, p)
		if err != nil {
			return nil, err
		}
		outcome := voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_SOLD_OUT
		if taken {
			outcome = voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_TAKEN
		}
		response.Results = append(response.Results, &voucherv1.PurchaseResult{Outcome: outcome})
	}
	return response, nil
}
