package lab

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	clicksPerUser = 3
	callers       = 128
	// patience bounds one call or one wait. Only a broken machine reaches it.
	patience = time.Minute
)

// size is the shape of one sale.
type size struct{ replicas, users, stock, clicks int }

func (s size) withReplicas(n int) size { s.replicas = n; return s }
func (s size) withUsers(n int) size    { s.users = n; return s }
func (s size) withClicks(n int) size   { s.clicks = n; return s }

// staging forces one race to happen, so that no result rests on luck. It plays
// the first users by hand, and sends in the rest with rush.
type staging[Scene any] struct {
	note string // what the report says was done
	play func(Scene)
}

// sale is one voucher on a set of replicas, and the row that describes it.
//
// Its first error ends ctx, after which every step returns at once. So a staging
// reads as a plain list of steps.
type sale struct {
	size
	ctx       context.Context
	abort     context.CancelCauseFunc
	conns     []*grpc.ClientConn
	voucherID int64
	confirmed atomic.Int64
	row       row
}

// openSale connects to each replica apart, so that the lab decides which one gets a click.
func openSale(ctx context.Context, s size, voucherID int64, addrs []string, key string) (*sale, error) {
	opened := &sale{size: s, voucherID: voucherID}
	opened.ctx, opened.abort = context.WithCancelCause(ctx)
	for _, addr := range addrs {
		conn, err := client.Dial(client.Config{Addrs: []string{addr}, Credential: key})
		if err != nil {
			opened.close()
			return nil, err
		}
		opened.conns = append(opened.conns, conn)
	}
	return opened, nil
}

func (s *sale) close() {
	s.abort(nil)
	for _, conn := range s.conns {
		_ = conn.Close()
	}
}

func (s *sale) check(err error) {
	if err != nil {
		s.abort(err)
	}
}

func userID(user int) string { return fmt.Sprint("user-", user+1) }

// replicaOf spreads a user's clicks over the replicas, as a load balancer does.
func (s *sale) replicaOf(user, click int) int { return (user + click) % s.replicas }

func (s *sale) place(ctx context.Context, user, click int, requestID string) error {
	_, err := orderv1.NewOrderServiceClient(s.conns[s.replicaOf(user, click)]).PlaceOrder(ctx,
		&orderv1.PlaceOrderRequest{VoucherId: s.voucherID, UserId: userID(user), RequestId: requestID},
		grpc.WaitForReady(true))
	if err == nil {
		s.confirmed.Add(1)
	}
	return err
}

// rush sends in all but the staged users. Nothing holds these calls back.
func (s *sale) rush(staged int) {
	result := load.Run(s.ctx, load.Config{Callers: callers, Calls: (s.users - staged) * s.clicks},
		func(ctx context.Context,
			i int) error {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			return s.place(ctx, staged+i/s.clicks, i%s.clicks, fmt.Sprint("click-", i))
		})
	s.row.CallsPerSecond = int(math.Round(result.PerSecond(result.Calls)))
	s.row.FailedCalls = result.Calls
	for _, answer := range []reason.Reason{load.OK, reason.SoldOut, reason.AlreadyOrdered, reason.PurchaseInProgress} {
		s.row.FailedCalls -= result.Outcomes[answer]
	}
}

// await polls until the condition holds.
func (s *sale) await(what string, condition func() bool) {
	ticker, giveUp := time.NewTicker(10*time.Millisecond), time.After(patience)
	defer ticker.Stop()
	for s.ctx.Err() == nil && !condition() {
		select {
		case <-ticker.C:
		case <-giveUp:
			s.abort(fmt.Errorf("gave up waiting for %s", what))
		}
	}
}

// count completes the row from what is stored: the user of each order, and the remaining stock.
func (s *sale) count(buyers []string, remaining int) (row, error) {
	served := map[string]bool{}
	for _, user := range buyers {
		served[user] = true
	}
	r := s.row
	r.Replicas, r.Users, r.Clicks, r.Stock = s.replicas, s.users, s.clicks, s.stock
	r.Orders = len(buyers)
	r.Oversold = max(0, r.Orders-s.stock)
	r.Duplicates = r.Orders - len(served)
	r.Unsold = max(0, min(remaining, s.users-len(served)))
	r.Lost = max(0, s.stock-remaining-r.Orders)
	r.Vanished = max(0, int(s.confirmed.Load())-r.Orders)
	return r, context.Cause(s.ctx)
}
