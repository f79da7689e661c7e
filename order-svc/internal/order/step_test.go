package order_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

var (
	deadline = time.Date(2030, time.June, 1, 12, 0, 0, 0, time.UTC)
	inTime   = deadline.Add(-time.Microsecond)
	pay      = order.Pay(order.Payment{Ref: "p"})
)

func unpaid() order.Order {
	return order.New(order.Entry{OrderID: 1, Quantity: 1, PayDeadline: deadline}, order.Price{UnitPrice: 500})
}

func TestTheDeadlineItselfIsTooLate(t *testing.T) {
	early, late := unpaid(), unpaid()
	assert.NoError(t, early.Take(pay, inTime))
	assert.NoError(t, early.Take(pay, deadline), "a paid order does not expire")
	assert.ErrorIs(t, late.Take(pay, deadline), order.ErrTakenBack)
	assert.Equal(t, reason.OrderExpired, reason.Of(late.Take(pay, deadline)))
	assert.True(t, late.OwesUnit)
}

func TestARepeatedPaymentMustRepeatItsAmount(t *testing.T) {
	o := unpaid()
	payOf := func(amount int64) reason.Reason {
		return reason.Of(o.Take(order.Pay(order.Payment{Ref: "p", Amount: &amount}), inTime))
	}
	assert.Empty(t, payOf(500))
	assert.Equal(t, reason.AmountMismatch, payOf(400))
	assert.Empty(t, payOf(500))
	assert.NoError(t, o.Take(pay, inTime), "the amount is optional")
}

func TestRefundRequestsAreBoundedAndOldOnesStayDecided(t *testing.T) {
	o := unpaid()
	take := func(step order.Step) reason.Reason { return reason.Of(o.Take(step, inTime)) }
	require.Empty(t, take(pay))
	for i := range 20 {
		require.Empty(t, take(order.RequestRefund(strconv.Itoa(i), "", 0)))
		if i > 0 {
			assert.Equal(t, reason.RefundAlreadyDecided, take(order.ResolveRefund("0", true, false)))
			assert.Empty(t, take(order.ResolveRefund("0", false, false)))
		}
		require.Equal(t, order.Refunding, o.Status)
		require.Empty(t, take(order.ResolveRefund(strconv.Itoa(i), false, false)))
	}
	assert.Equal(t, reason.TooManyRefunds, take(order.RequestRefund("20", "", 0)))
	assert.Empty(t, take(order.RequestRefund("0", "", 0)))
	assert.Equal(t, order.Paid, o.Status)
}

func TestARedeemCodeIsReadAsPeopleTypeIt(t *testing.T) {
	for _, typed := range []string{
		"70Q1-2XHD-9RTW", "70q12xhd9rtw", " 7oql 2xhd\u00a09rtw\n", "7OQI–2XHD—9RTW", "７０Ｑ１－２ＸＨＤ\u3000９ＲＴＷ", "\ufeff70Q1 2XHD 9RTW",
	} {
		code, err := order.ParseRedeemCode(typed)
		assert.NoError(t, err)
		assert.Equal(t, "70Q1-2XHD-9RTW", code, "%q", typed)
	}
	for _, typed := range []string{"-", "70Q1-2XHD-9RT", "70Q1-2XHD-9RTWW", "70Q1-2X%D-9RTW", "70Q1-2XUD-9RTW", "兑换兑换"} {
		_, err := order.ParseRedeemCode(typed)
		assert.ErrorContains(t, err, "redeem_code", "%q", typed)
	}
}

func TestOnlyItsOwnBuyersOrderReplacesAnOrder(t *testing.T) {
	o, unknown := unpaid(), order.Entry{Buyer: order.Buyer{UserID: "stranger"}, OrderID: 2}
	require.ErrorIs(t, o.Take(pay, deadline), order.ErrTakenBack)
	assert.Error(t, o.Take(order.Replace(unknown, order.Payment{Ref: "p"}), deadline))
	assert.Zero(t, o.ReplacementID)
}

func TestAWindowIncludesItsBeginningAndNotItsEnd(t *testing.T) {
	window := order.Window{Begin: deadline, End: deadline.Add(time.Hour)}
	for at, want := range map[time.Time]reason.Reason{
		inTime: reason.NotYetValid, deadline: "", window.End.Add(-1): "", window.End: reason.NoLongerValid,
	} {
		o := order.New(order.Entry{Quantity: 1}, order.Price{PaymentNotNeeded: true})
		assert.Equal(t, want, reason.Of(o.Take(order.Redeem("scan", 0, window), at)), at)
	}
}

func TestUndoingIsBounded(t *testing.T) {
	o := order.New(order.Entry{Quantity: 1}, order.Price{PaymentNotNeeded: true})
	for i := range 21 {
		require.NoError(t, o.Take(order.Redeem(strconv.Itoa(i), 0, order.Window{}), inTime))
		assert.Equal(t, i == 20, reason.Of(o.Take(order.UndoRedeem(strconv.Itoa(i), false), inTime)) == reason.TooManyUndos)
	}
}

func TestADebtIsClearedOnlyByTheOrdersOwnFigure(t *testing.T) {
	o := order.New(order.Entry{OrderID: 1, Quantity: 3, PayDeadline: deadline}, order.Price{})
	require.NoError(t, o.Take(order.Cancel(order.ByShop), deadline.Add(-1)))
	for _, told := range []int32{0, 2, 3} {
		require.NoError(t, o.Take(order.ClearDebts([]order.Due{{OrderID: 1, ReturnedUnits: told}}), deadline))
		assert.Equal(t, told != 3, o.OwesUnit, "the ledger was told of %d", told)
	}
}
