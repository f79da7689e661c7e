package order_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/pkg/reason"
)

// unit is what a test knows of one unit, from the replies alone.
type unit struct {
	usedBy             string
	usedAt             int
	refunded, returned bool
}

// life takes one order through random steps. It keeps books by single units and big numbers, as the product does not.
type life struct {
	*testing.T
	*rand.Rand
	order      order.Order
	references map[string]*order.RecordedPayment
	sale       *stats.Sale
	types      map[order.EventType]bool

	units          []unit
	paid, refunded int64
	steps          int
}

// take is the store: it repeats a step that was forestalled, and keeps one record for each reference.
func (l *life) take(ref string, step order.Step) (event *order.Event, err error) {
	l.order.Reference = l.references[ref]
	before := l.order
	err = l.order.Take(step, inTime)
	if l.order.Reference != nil {
		l.references[ref] = l.order.Reference
	}
	if l.order.Version == before.Version {
		before.Reference, before.OwesUnit = l.order.Reference, l.order.OwesUnit
		require.Equal(l, before, l.order, "a step without an event changes nothing")
		return nil, err
	}
	require.Equal(l, before.Version+1, l.order.Version)
	event = new((&order.Transition{Before: before, After: l.order}).Event())
	l.types[event.Type] = true
	var corrections stats.Corrections
	corrections.Add(&before, &l.order)
	l.sale.Move(0, before.Status, l.order.Status, stats.Tally{Orders: 1, Units: int64(before.Quantity)}, corrections)
	return event, err
}

// once takes a step and its repeat.
func (l *life) once(ref string, step order.Step) *order.Event {
	event, err := l.take(ref, step)
	again, againErr := l.take(ref, step)
	require.Nil(l, again, "a repeat changes nothing")
	require.Equal(l, err, againErr)
	return event
}

func (l *life) count(matches func(unit) bool) (n int32) {
	for _, u := range l.units {
		if matches(u) {
			n++
		}
	}
	return n
}

func isUnused(u unit) bool   { return u.usedBy == "" && !u.refunded }
func isRefunded(u unit) bool { return u.refunded }

func (l *life) share(units int32) int64 {
	upTo := func(n int32) int64 {
		product := new(big.Int).Mul(big.NewInt(l.paid), big.NewInt(int64(n)))
		return product.Div(product, big.NewInt(int64(len(l.units)))).Int64()
	}
	return min(upTo(l.count(isRefunded)+units)-upTo(l.count(isRefunded)), l.paid-l.refunded)
}

// noteRefund takes unused units first, and then those that were used last.
func (l *life) noteRefund(event *order.Event, units int32, asked order.RefundTerms) {
	if event == nil {
		return
	}
	amount := l.share(units)
	if asked.Amount != nil {
		amount = *asked.Amount
	}
	whole := int(units) == len(l.units) && amount == l.paid && len(event.Order.Refunds) == 1
	require.Equal(l, whole, event.Type == order.WasRefunded, "%+v", event)
	require.Equal(l, amount > 0, event.Refund != nil)
	if amount > 0 {
		require.Equal(l, []any{amount, units, event.ID(), asked.AlreadySent},
			[]any{event.Refund.Amount, event.Refund.Quantity, event.Refund.String(), event.Refund.State == order.RefundSent})
	}
	l.refunded += amount
	for range units {
		next := -1
		for i, u := range l.units {
			if !u.refunded && (next < 0 || !isUnused(l.units[next]) && (isUnused(u) || u.usedAt > l.units[next].usedAt)) {
				next = i
			}
		}
		require.GreaterOrEqual(l, next, 0, "more units were refunded than are left")
		l.units[next].returned, l.units[next].refunded = isUnused(l.units[next]) && !asked.KeepOffSale, true
	}
}

func (l *life) pay() {
	p := order.Payment{Ref: fmt.Sprint("p", l.IntN(4)), Discount: l.Int64N(3) * l.Int64N(40), Surcharge: l.Int64N(2) * l.Int64N(40)}
	due := l.order.PayValue() - p.Discount + p.Surcharge
	if l.IntN(3) == 0 {
		p.Amount = new(max(due-l.Int64N(2), 0))
	}
	step, earlier := order.Pay(p), l.references[p.Ref]
	if l.IntN(4) == 0 {
		step = order.RefuseUnmatched(order.Payment{Ref: p.Ref})
	}
	event := l.once(p.Ref, step)
	switch now := l.references[p.Ref]; {
	case earlier != nil && earlier.State != order.Unmatched:
		require.Same(l, earlier, now, "a reference has one outcome")
	case event == nil:
	case event.Type == order.WasPaid:
		l.paid = due
	default:
		require.Equal(l, order.PaymentWasRefused, event.Type)
		require.True(l, *now.Amount == 0 && event.Refund == nil || *now.Amount == event.Refund.Amount)
	}
}

func (l *life) redeem(id string) {
	quantity := l.Int32N(4)
	event := l.once("", order.Redeem(id, quantity, order.Window{}))
	if event == nil {
		return
	}
	if quantity == 0 {
		quantity = int32(len(l.units))
	}
	require.Equal(l, int(quantity) == len(l.units), event.Type == order.WasRedeemed)
	for i := range l.units {
		if quantity > 0 && isUnused(l.units[i]) {
			l.units[i], quantity = unit{usedBy: id, usedAt: l.steps}, quantity-1
		}
	}
	require.Zero(l, quantity, "more units were used than are left")
}

func (l *life) undo(id string) {
	event := l.once("", order.UndoRedeem(id, false))
	its := func(u unit) bool { return u.usedBy == id }
	require.Equal(l, l.count(its) > 0 && l.count(func(u unit) bool { return its(u) && u.refunded }) == 0, event != nil)
	for i, u := range l.units {
		if event != nil && its(u) {
			l.units[i] = unit{}
		}
	}
	if l.order.Recall != nil {
		l.noteRefund(event, l.count(isUnused), order.RefundTerms{})
	}
}

func (l *life) refund(id string) {
	asked, units := order.RefundTerms{RequestID: id, KeepOffSale: l.IntN(4) == 0, AlreadySent: l.IntN(4) == 0}, l.order.LiveUnits()
	if l.IntN(8) > 0 {
		units = l.Int32N(4) - 1
		asked.Quantity = &units
	}
	if l.IntN(3) == 0 {
		asked.Amount = new([]int64{-1, 0, 1, l.paid / 3, l.paid - l.refunded, l.paid, math.MaxInt64}[l.IntN(7)])
	}
	l.noteRefund(l.once("", order.RefundOrder(asked, nil)), units, asked)
}

func (l *life) step() {
	l.steps++
	id := fmt.Sprint(l.IntN(6))
	switch lot := l.IntN(40); {
	case lot < 8:
		l.pay()
	case lot < 16:
		l.redeem("scan" + id)
	case lot < 21:
		l.undo("scan" + id)
	case lot < 27:
		l.refund("shop" + id)
	case lot < 31:
		l.once("", order.RequestRefund("buyer"+id, "", l.Int32N(3)))
	case lot < 35:
		units := l.order.RequestedUnits
		l.noteRefund(l.once("", order.ResolveRefund(l.order.RefundRequestID, true, false)), units, order.RefundTerms{})
	case lot < 37:
		l.once("", order.ResolveRefund(l.order.RefundRequestID, false, false))
	case lot < 38:
		l.once("", order.Cancel(order.ByBuyer))
	case lot < 39:
		l.once("", order.Extend(l.order.Deadline.Add(1)))
	case l.order.Recall == nil:
		recall := order.Recall{Why: []order.CancelReason{order.SaleCancelled, order.Revoked, order.Expired}[l.IntN(3)]}
		if event := l.once("", recall.TakeBack); l.order.Status != order.Cancelled {
			l.noteRefund(event, l.count(isUnused), order.RefundTerms{})
		}
		l.order.Recall = &recall
	}
}

func (l *life) check() {
	o := &l.order
	tally, sums := l.sale.Total(o.Status)
	require.Equal(l, []any{int64(1), o.Sums()}, []any{tally.Orders, sums})
	require.LessOrEqual(l, l.refunded, l.paid)
	require.Equal(l, []int64{l.paid, l.refunded}, []int64{o.PaidAmount(), o.RefundedAmount})
	if o.Status == order.Unpaid || o.Status == order.Cancelled {
		require.Zero(l, l.count(func(u unit) bool { return !isUnused(u) }))
		return
	}
	unused, refunded := l.count(isUnused), l.count(isRefunded)
	require.Equal(l, []int32{unused, refunded, l.count(func(u unit) bool { return u.returned })},
		[]int32{o.UnusedUnits, o.RefundedUnits, o.ReturnedUnits})
	require.Equal(l, l.share(unused), sums.Refundable)
	require.LessOrEqual(l, o.RequestedUnits, unused)
	require.Equal(l, []bool{unused > 0, refunded == o.Quantity},
		[]bool{o.Status == order.Paid || o.Status == order.Refunding, o.Status == order.Refunded})
}

func TestMoneyAndUnitsAddUpAfterAnySequenceOfSteps(t *testing.T) {
	types := map[order.EventType]bool{}
	for seed := range uint64(1000) {
		l := &life{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), sale: stats.NewSale(), types: types}
		l.references = map[string]*order.RecordedPayment{}
		l.units = make([]unit, 1+l.IntN(5))
		price := order.Price{UnitPrice: []int64{0, 1, 333, math.MaxInt64 / 6}[l.IntN(4)], PaymentNotNeeded: l.IntN(8) == 0}
		l.order = order.New(order.Entry{OrderID: int64(seed + 1), Quantity: int32(len(l.units)), PayDeadline: deadline}, price)
		l.sale.AddOrder(&l.order)
		for range 40 {
			l.step()
			l.check()
		}
	}
	assert.Len(t, types, 12, "every type but PLACED and REPLACED, which take more than one order's steps")
}

func TestAnOrderOfManyPartsCanStillBeFinished(t *testing.T) {
	o := order.New(order.Entry{Quantity: 3000}, order.Price{PaymentNotNeeded: true})
	one := func(id int) order.Step {
		return order.RefundOrder(order.RefundTerms{RequestID: fmt.Sprint(id), Quantity: new(int32(1))}, nil)
	}
	for i := range 1000 {
		require.NoError(t, o.Take(order.Redeem(fmt.Sprint(i), 1, order.Window{}), inTime))
		require.NoError(t, o.Take(one(i), inTime))
	}
	assert.ErrorContains(t, o.Take(order.Redeem("more", 1, order.Window{}), inTime), "must be all 1000 units")
	assert.Equal(t, reason.InvalidArgument, reason.Of(o.Take(one(-1), inTime)))
	assert.NoError(t, o.Take(order.Redeem("rest", 1000, order.Window{}), inTime))
	assert.NoError(t, o.Take(order.RefundOrder(order.RefundTerms{RequestID: "rest"}, nil), inTime))
}

func TestARecallIsNotTheApprovalOfARequestWithItsID(t *testing.T) {
	o := unpaid()
	require.NoError(t, o.Take(pay, inTime))
	require.NoError(t, o.Take(order.RequestRefund(order.RevokedRequestID, "", 0), inTime))
	require.NoError(t, o.Take(order.Recall{Why: order.Revoked, RequestID: order.RevokedRequestID}.TakeBack, inTime))

	assert.Equal(t, reason.RefundAlreadyDecided, reason.Of(o.Take(order.ResolveRefund(order.RevokedRequestID, true, false), inTime)),
		"an OK would tell the shop to send the money a second time")
	assert.Equal(t, order.RefundByRevoked, o.RefundOrigin)
}
