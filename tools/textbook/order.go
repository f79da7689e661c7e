package textbook

import (
	"context"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/lock"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// The index is not unique, or it would do the lock's job.
const ordersTable = `CREATE TABLE IF NOT EXISTS orders (
	id         BIGINT AUTO_INCREMENT PRIMARY KEY,
	voucher_id BIGINT NOT NULL,
	user_id    VARBINARY(128) NOT NULL,
	request_id VARBINARY(128) NOT NULL,
	INDEX (voucher_id, user_id))`

type orderService struct {
	orderv1.UnimplementedOrderServiceServer
	recipe   recipe
	director directorURL

	db       *mysqldb.Pool
	vouchers voucherv1.VoucherServiceClient
	mutexes  sync.Map // user id to *sync.Mutex
	redis    *redis.Client
	redsync  *redsync.Redsync
	nodes    int // that redsync uses
	locker   *lock.Redis
	lease    time.Duration
}

func (s *orderService) PlaceOrder(
	ctx context.Context, request *orderv1.PlaceOrderRequest,
) (*orderv1.PlaceOrderResponse, error) {
	p, err := newPurchase(request.GetVoucherId(), request.GetUserId(), request.GetRequestId(), s.director)
	if err != nil {
		return nil, err
	}
	if err := s.recipe.place(s, ctx, p); err != nil {
		return nil, err
	}
	return &orderv1.PlaceOrderResponse{Order: &orderv1.Order{
		Id: p.orderID, UserId: p.userID, VoucherId: p.voucherID, RequestId: p.requestID,
		Status: orderv1.OrderStatus_ORDER_STATUS_UNPAID,
	}}, nil
}

// buy is the work that a user's lock is there to guard.
func (s *orderService) buy(ctx context.Context, p *purchase) error { return s.buyIn(ctx, s.db, p) }

func (s *orderService) buyIn(ctx context.Context, db mysqldb.Session, p *purchase) error {
	if err := refuseRepeat(ctx, db, p); err != nil {
		return err
	}
	return s.sell(ctx, db, p)
}

func refuseRepeat(ctx context.Context, db mysqldb.Session, p *purchase) error {
	count, err := mysqldb.Query(ctx, db, mysqldb.Column[int64],
		"SELECT COUNT(*) FROM orders WHERE voucher_id = ? AND user_id = ?", p.voucherID, p.userID)
	if err != nil {
		return err
	}
	p.found(ctx, Counted, count[0])
	if count[0] > 0 {
		return errAlreadyOrdered
	}
	return nil
}

// sell commits twice, in two databases. Nothing remembers a unit that is between them.
func (s *orderService) sell(ctx context.Context, db mysqldb.Session, p *purchase) error {
	decision, err := s.vouchers.DecrementStock(ctx, &voucherv1.DecrementStockRequest{
		VoucherId: p.voucherID,
		Purchases: []*voucherv1.Purchase{{UserId: p.userID, RequestId: p.requestID}},
	})
	if err != nil {
		return err
	}
	if decision.GetResults()[0].GetOutcome() != voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_TAKEN {
		return errSoldOut
	}
	p.reached(ctx, Decremented)

	p.orderID, err = mysqldb.Insert(ctx, db, "INSERT INTO orders (voucher_id, user_id, request_id) VALUES (?, ?, ?)",
		p.voucherID, p.userID, p.requestID)
	if err != nil {
		return err
	}
	p.reached(ctx, Inserted)
	return nil
}
