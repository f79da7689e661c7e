package rush

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/xtime"
	"github.com/seckill/seckill/pkg/client"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// answer is what one call was told: an order's id or a ticket, or one of these.
type answer int64

const (
	undecided answer = -iota // it may or may not have become an order
	refused
	alreadyOrdered
)

// crowd is users who each click a few times. Call i is click i%clicks of user
// i/clicks, so one user's clicks leave together and race at different replicas.
type crowd struct {
	orders     orderv1.OrderServiceClient
	voucherID  int64
	variants   []*orderv1.VariantAudit
	clicks     int
	timeout    time.Duration
	userPrefix string // tells this rush's users from everyone else

	answers []answer     // by call
	waits   atomic.Int64 // how often a caller was told to wait, and did
}

func newCrowd(orders orderv1.OrderServiceClient, voucherID int64, users, clicks int, timeout time.Duration) *crowd {
	return &crowd{
		orders: orders, voucherID: voucherID, clicks: clicks, timeout: timeout,
		userPrefix: "rush-" + rand.Text()[:8] + "-",
		answers:    make([]answer, users*clicks),
	}
}

// click makes call i and remembers its answer.
func (c *crowd) click(ctx context.Context, i int) error {
	var reply *orderv1.PlaceOrderResponse
	err := c.patiently(ctx, func(ctx context.Context) (err error) {
		reply, err = c.orders.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{
			VoucherId: c.voucherID, VariantId: c.variantOf(i), UserId: c.userOf(i), RequestId: strconv.Itoa(i % c.clicks),
		})
		return err
	})
	switch {
	case err == nil:
		c.answers[i] = answer(reply.GetOrder().GetId())
	case status.Code(err) == codes.AlreadyExists:
		c.answers[i] = alreadyOrdered
	case !output.Undecided(err):
		c.answers[i] = refused
	}
	return err
}

func (c *crowd) userOf(call int) string { return c.userPrefix + strconv.Itoa(call/c.clicks) }

// variantOf has the calls take turns, so that one user's clicks ask for different variants.
func (c *crowd) variantOf(call int) variant.ID {
	if len(c.variants) == 0 {
		return 0
	}
	return c.variants[call%len(c.variants)].GetVariantId()
}

// callOf returns the call that asked for an order, if this crowd made it.
func (c *crowd) callOf(order *orderv1.Order) (i int, ok bool) {
	number, ours := strings.CutPrefix(order.GetUserId(), c.userPrefix)
	user, userErr := strconv.Atoi(number)
	click, clickErr := strconv.Atoi(order.GetRequestId())
	i = user*c.clicks + click
	return i, ours && userErr == nil && clickErr == nil && 0 <= i && i < len(c.answers)
}

// patiently asks again after each wait that the server names, as long as the timeout allows.
func (c *crowd) patiently(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	for {
		err := call(ctx)
		if status.Code(err) != codes.ResourceExhausted || client.RetryDelay(err) <= 0 {
			return err
		}
		if !xtime.Sleep(ctx, client.RetryDelay(err)) {
			return err
		}
		c.waits.Add(1)
	}
}
