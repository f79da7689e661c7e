package bench

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"sync"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// crowd is a stream of purchases by users who have never bought before.
type crowd struct {
	pace     load.Config
	vouchers []int64         // each call picks one at random
	variants []variant.ID    // likewise, if set
	clicks   int             // calls in a row by one user, each a request of its own; 1 unless set
	quantity int32           // each call buys 1 to so many units; 1 unless set
	expected []reason.Reason // any other outcome voids the run
	won      *orderQueue     // if set, it gets each order that is placed
}

func (c crowd) call(orders orderv1.OrderServiceClient) load.Call {
	users, requests := randomIDs(rand.Uint64()), randomIDs(rand.Uint64())
	return func(ctx context.Context, i int) error {
		request := &orderv1.PlaceOrderRequest{
			VoucherId: c.vouchers[rand.N(len(c.vouchers))],
			UserId:    users.at(i / max(c.clicks, 1)),
			RequestId: requests.at(i),
			Quantity:  1 + rand.N(max(c.quantity, 1)),
		}
		if len(c.variants) > 0 {
			request.VariantId = c.variants[rand.N(len(c.variants))]
		}
		placed, err := orders.PlaceOrder(ctx, request)
		if err == nil && c.won != nil {
			c.won.push(placed.GetOrder().GetId())
		}
		return err
	}
}

// orderQueue is orders' ids, oldest first.
type orderQueue struct {
	mu  sync.Mutex
	ids []int64
}

func (q *orderQueue) push(id int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ids = append(q.ids, id)
}

func (q *orderQueue) pop() (id int64, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.ids) == 0 {
		return 0, false
	}
	id, q.ids = q.ids[0], q.ids[1:]
	return id, true
}

// randomIDs is the seed of a series of ids like a UUID's 32 digits. Counted
// ids would all land on the last page of an index, and flatter the database.
type randomIDs uint64

func (seed randomIDs) at(i int) string {
	var input [16]byte
	binary.BigEndian.PutUint64(input[:], uint64(seed))
	binary.BigEndian.PutUint64(input[8:], uint64(i))
	sum := sha256.Sum256(input[:])
	return hex.EncodeToString(sum[:16])
}
