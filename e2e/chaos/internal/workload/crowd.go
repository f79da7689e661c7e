package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/internal/xtime"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	deadline = 2 * time.Second
	attempts = 3
	backoff  = 250 * time.Millisecond // doubled for each attempt; without it most calls would be spent on outages
	poll     = 50 * time.Millisecond
)

// Crowd is buyers and their operator, on a rolling programme of short sales.
type Crowd struct {
	Client   *Client
	Treasury *Treasury
	Seed     uint64
	Buyers   int
	// Pause is each buyer's rest between visits.
	Pause time.Duration

	opened int // by openSale alone

	mu    sync.Mutex
	sales []int64 // the newest, oldest first
	terms map[int64]*voucherv1.Voucher
}

// Run goes on until ctx ends, and lets the calls in progress finish.
func (c *Crowd) Run(ctx context.Context) {
	var everyone sync.WaitGroup
	var hired uint64
	c.terms = map[int64]*voucherv1.Voucher{}
	hire := func(pause time.Duration, work func(actor)) {
		hired++
		a := actor{c, ctx, rand.New(rand.NewPCG(c.Seed, hired)), int(hired) % len(c.Client.Orders)}
		everyone.Go(func() {
			for ; ctx.Err() == nil; a.rest(pause) {
				work(a)
			}
		})
	}
	hire(saleInterval, actor.openSale)
	hire(300*time.Millisecond, actor.adjustStock)
	hire(time.Second, actor.pauseSale)
	hire(2*time.Second, actor.extendSale)
	hire(time.Second, actor.recallOrders)
	hire(300*time.Millisecond, actor.sendRefunds)
	hire(500*time.Millisecond, actor.sendRefunds) // a second copy of the shop, which gets the same lists
	hire(time.Second, actor.refuseUnmatched)
	hire(300*time.Millisecond, actor.pry)
	for range c.Buyers {
		hire(c.Pause, actor.visit)
	}
	everyone.Wait()
}

// actor is one goroutine of the crowd.
type actor struct {
	*Crowd
	ctx    context.Context
	random *rand.Rand
	home   int // the order replica that it tries first
}

func (a actor) chance(percent int) bool { return a.random.IntN(100) < percent }

func (a actor) rest(d time.Duration) { xtime.Sleep(a.ctx, d) }

// visit is one buyer's try at one sale, and whatever they then do with the order.
func (a actor) visit() {
	sale, open := a.pickSale()
	if !open {
		a.rest(poll)
		return
	}
	purchase := Purchase(sale, a.pickUser())
	purchase.Replica, purchase.Variant, purchase.Quantity = a.home, a.pickVariant(sale), a.pickQuantity(sale)
	if a.termsOf(sale).GetAdmission() > voucherv1.Admission_ADMISSION_FIRST_COME && a.chance(30) {
		a.queueUp(purchase)
		return
	}
	if a.chance(5) { // a double click, with the same request or a new one
		twin := purchase
		if a.chance(50) {
			twin = Purchase(sale, purchase.User)
			twin.Variant = a.pickVariant(sale)
		}
		twin.Replica = a.random.IntN(len(a.Client.Orders))
		var click sync.WaitGroup
		defer click.Wait()
		click.Go(func() { within(deadline, func(ctx context.Context) checker.Call { return a.Client.Do(ctx, twin) }) })
	}
	if order := a.insist(purchase); order.Outcome == checker.OK {
		a.useOrder(order)
		if a.chance(30) {
			a.insist(purchase)
		}
	}
}

// pickUser has regulars, who run into their limits and into each other, among many unknown.
func (a actor) pickUser() string {
	if a.chance(15) {
		return fmt.Sprint("regular-", a.random.IntN(a.Buyers))
	}
	return fmt.Sprint("user-", a.random.Uint32())
}

func (a actor) useOrder(order checker.Call) {
	if order.Price == 0 { // an offer
		order = a.insist(Then(order, checker.Get))
	}
	switch lot := a.random.IntN(100); {
	case order.Outcome != checker.OK:
	case a.chance(12), order.Quantity > 1 && a.chance(30):
		a.useInParts(order)
	case a.chance(10):
		a.payLate(order)
	case a.chance(20):
		a.visitTill(order)
	case lot < 30:
		a.pay(order)
	case lot < 40:
		a.pay(order)
		a.insist(Then(a.insist(Then(order, checker.RequestRefund)), checker.ApproveRefund))
	case lot < 70:
		a.insist(Then(order, checker.Cancel))
	case lot < 80: // whichever the first call does, the second must not undo
		a.attempt(Then(order, checker.Cancel))
		a.pay(order)
	default: // and leaves it to expire
		a.insist(Then(order, checker.Get))
	}
}

// insist repeats a call on any replica while its outcome is open. Some callers give up early.
func (a actor) insist(call checker.Call) checker.Call {
	for attempt := 1; ; attempt++ {
		reply := a.attempt(call)
		if !reply.Outcome.Open() && reply.Outcome != checker.InProgress {
			return reply
		}
		wait := backoff << (attempt - 1)
		a.rest(wait/2 + time.Duration(a.random.Int64N(int64(wait))))
		if attempt == attempts || a.chance(10) || a.ctx.Err() != nil {
			return reply
		}
		call.Replica = a.random.IntN(len(a.Client.Orders))
	}
}

// attempt sometimes hangs up or times out, at a random point of the call.
func (a actor) attempt(call checker.Call) checker.Call {
	soon := time.Duration(a.random.ExpFloat64() * float64(20*time.Millisecond))
	limit, hangUp := deadline, a.chance(2)
	if a.chance(2) {
		limit = soon
	}
	return within(limit, func(ctx context.Context) checker.Call {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if hangUp {
			defer time.AfterFunc(soon, cancel).Stop()
		}
		return a.Client.Do(ctx, call)
	})
}

func within(limit time.Duration, call func(context.Context) checker.Call) checker.Call {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return call(ctx)
}
