package workload

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Buyers come to each sale from before it begins until after it ends.
const (
	saleInterval  = 2 * time.Second
	saleDelay     = 300 * time.Millisecond
	entryTime     = 3 * time.Second
	saleLength    = 9 * time.Second
	salesOnOffer  = 5
	paymentWindow = 1500 * time.Millisecond
	averageStock  = 384 // at most: as in a real sale, a larger crowd gets more refusals and no more units
)

// Sales returns the vouchers that buyers are coming for.
func (c *Crowd) Sales() []int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.sales)
}

func (a actor) pickSale() (id int64, open bool) {
	sales := a.Sales()
	if len(sales) == 0 {
		return 0, false
	}
	return sales[a.random.IntN(len(sales))], true
}

func (a actor) termsOf(sale int64) *voucherv1.Voucher {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.terms[sale]
}

func (a actor) pickQuantity(sale int64) checker.Quantity {
	return checker.Quantity(a.random.Int32N(a.termsOf(sale).GetMaxQuantity() + 1))
}

func (a actor) pickVariant(sale int64) checker.Variant {
	if n := len(a.termsOf(sale).GetVariants()); n > 0 {
		return checker.Variant(1 + a.random.IntN(n))
	}
	return 0
}

// openSale mixes sales that sell out at once with some that last a while.
func (a actor) openSale() {
	request, begin := newID(), time.Now().Add(saleDelay)
	voucher := &voucherv1.Voucher{
		ShopId:        1 + a.random.Int64N(shops),
		Title:         "A sale under faults",
		PayValue:      100 + a.random.Int64N(5000),
		TotalStock:    1 + int64(a.random.ExpFloat64()*float64(min(a.Buyers/2, averageStock))),
		PerUserLimit:  1 + a.random.Int32N(2),
		BeginTime:     timestamppb.New(begin),
		EndTime:       timestamppb.New(begin.Add(saleLength)),
		PaymentWindow: durationpb.New(paymentWindow),

		PaymentNotNeeded: a.chance(15),
	}
	if a.chance(40) {
		voucher.MaxQuantity, voucher.PerUserLimit = 3, 4
	}
	// They take turns, so that even a short run has each kind.
	a.opened++
	switch a.opened % 4 {
	case 1:
		voucher.RefundOnLapse, voucher.RedeemEndTime = true, voucher.EndTime
	case 2:
		voucher.Admission = voucherv1.Admission_ADMISSION_WAITLIST
	case 3:
		voucher.Admission, voucher.BeginTime = voucherv1.Admission_ADMISSION_DRAW, timestamppb.New(begin.Add(entryTime))
	}
	if a.opened%3 == 0 {
		voucher.Variants = []*voucherv1.Variant{
			{Name: "S", TotalStock: 2}, {Name: "M", TotalStock: voucher.TotalStock},
			{Name: "L", TotalStock: 6, PayValue: voucher.PayValue + 100},
		}
		voucher.TotalStock = 0
	}
	created := a.persist(func(ctx context.Context, replica int) checker.Call {
		return a.Client.Create(ctx, replica, voucher, request)
	})
	if created.Outcome == checker.OK {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.terms[created.Voucher] = voucher
		a.sales = append(a.sales[max(0, len(a.sales)+1-salesOnOffer):], created.Voucher)
	}
}

func (a actor) adjustStock() {
	sale, open := a.pickSale()
	if !open {
		return
	}
	request, variant, delta := newID(), a.pickVariant(sale), 1+a.random.Int64N(10)
	if a.chance(40) {
		delta = -delta
	}
	a.persist(func(ctx context.Context, replica int) checker.Call {
		return a.Client.adjust(ctx, replica, sale, variant, delta, request)
	})
}

func (a actor) pauseSale() {
	sale, open := a.pickSale()
	if !open {
		return
	}
	for _, paused := range []bool{true, false} {
		a.persist(func(ctx context.Context, replica int) checker.Call {
			return a.Client.setPaused(ctx, replica, sale, paused)
		})
		a.rest(400 * time.Millisecond)
	}
}

// persist repeats an operator's call until it is decided, or the run ends.
func (a actor) persist(call func(ctx context.Context, replica int) checker.Call) checker.Call {
	for ; ; a.rest(poll) {
		reply := within(deadline, func(ctx context.Context) checker.Call {
			return call(ctx, a.random.IntN(len(a.Client.Vouchers)))
		})
		if !reply.Outcome.Open() || a.ctx.Err() != nil {
			return reply
		}
	}
}
