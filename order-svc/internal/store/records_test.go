package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/order-svc/internal/order"
)

func TestAReaderGetsOneVersionOfAnOrderWhateverCommitsBetweenItsStatements(t *testing.T) {
	f := open(t, entry(1, 1, "a"))
	stored, err := f.Get(t.Context(), 101)
	require.NoError(t, err)
	for i, step := range []order.Step{
		order.Pay(order.Payment{Type: 4, Ref: "p", Discount: 2, Surcharge: 3}),
		order.Refuse(order.Payment{Type: 2, Ref: "q", Amount: new(int64(5))}, ""),
		order.Refuse(order.Payment{Type: 2, Ref: "r"}, ""),
		order.Redeem("a", 0, order.Window{}), order.UndoRedeem("a", false),
		order.Redeem("b", 0, order.Window{}), order.UndoRedeem("b", false),
		order.RequestRefund("2", "first", 0), order.ResolveRefund("2", false, false), order.RequestRefund("1", "second", 0),
		order.RefundOrder(order.RefundTerms{RequestID: "sum", Quantity: new(int32(0)), Amount: new(int64(1)), AlreadySent: true}, nil),
		order.RefundOrder(order.RefundTerms{RequestID: "0", Reason: "third", KeepOffSale: true}, nil),
	} {
		var next order.Order
		read, err := f.GetWithin(t.Context(), 101, func() { next, _ = f.Change(t.Context(), 101, order.TheSystem, step) })
		require.NoError(t, err)
		next.Reference = nil
		assert.Equal(t, []order.Order{stored}, read, "step %d", i)
		require.Equal(t, stored.Version+1, next.Version, "step %d", i)
		stored = next
	}
	last, err := f.Get(t.Context(), 101)
	require.NoError(t, err)
	assert.Equal(t, stored, last)
}

func TestAnOrderWhoseTermsAreLostIsNotReadAsFree(t *testing.T) {
	f := open(t, entry(1, 1, "a"))
	f.exec("DELETE FROM terms")
	_, err := f.Change(t.Context(), 101, order.TheSystem, order.Pay(order.Payment{Type: 4, Ref: "p", Amount: new(int64(0))}))
	assert.ErrorContains(t, err, "has lost version 0 of voucher 1")
}
