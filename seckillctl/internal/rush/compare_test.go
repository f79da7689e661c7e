package rush

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

func TestCompareFindsEachFalseAnswer(t *testing.T) {
	firstClick := &orderv1.Order{Id: 7, UserId: "rush-0", RequestId: "0"}
	unknown := &orderv1.Order{Id: 7, UserId: "0", RequestId: "0"}
	for name, test := range map[string]struct {
		answers []answer // to one user's two clicks
		stored  *orderv1.Order
		retried bool
		want    findings
	}{
		"all is true":                   {[]answer{7, alreadyOrdered}, firstClick, false, findings{StoredOrders: 1}},
		"a lost reply breaks nothing":   {[]answer{undecided, alreadyOrdered}, firstClick, false, findings{StoredOrders: 1}},
		"an OK's order is a stranger's": {[]answer{7, refused}, unknown, false, findings{LostOrders: 1}},
		"an OK named another order":     {[]answer{8, refused}, firstClick, false, findings{StoredOrders: 1, LostOrders: 1}},
		"both clicks got the one order": {[]answer{7, 7}, firstClick, false, findings{StoredOrders: 1, LostOrders: 1}},
		"a refusal took a unit":         {[]answer{refused, refused}, firstClick, false, findings{StoredOrders: 1, RefusedButStored: 1}},
		"an earlier attempt may have":   {[]answer{refused, refused}, firstClick, true, findings{StoredOrders: 1}},
		"told of an order that is not":  {[]answer{refused, alreadyOrdered}, unknown, false, findings{FalseAlreadyOrdered: 1}},
	} {
		c := &crowd{userPrefix: "rush-", clicks: 2, answers: test.answers}

		got, err := c.compare(func(yield func(*orderv1.Order, error) bool) { yield(test.stored, nil) }, test.retried)

		require.NoError(t, err, name)
		assert.Equal(t, test.want, got, name)
	}
}

func TestSoldOutIsFalseOnlyIfStockNeverRose(t *testing.T) {
	result := &load.Result{Outcomes: map[reason.Reason]int{reason.SoldOut: 3}}
	for audit, want := range map[*orderv1.Audit]int{
		{RemainingStock: 0}:                   0,
		{RemainingStock: 1}:                   3,
		{RemainingStock: 1, RestoredUnits: 1}: 0,
	} {
		var f findings
		f.checkSoldOut(result, audit)
		assert.Equal(t, want, f.FalseSoldOut, audit)
	}
}

func TestVerdict(t *testing.T) {
	oneFailed := &load.Result{Calls: 2, Outcomes: map[reason.Reason]int{load.OK: 1, reason.Unavailable: 1}}
	consistent := &orderv1.Audit{Consistent: true}

	assert.NoError(t, (&report{result: oneFailed, audit: consistent}).verdict(false))
	assert.ErrorContains(t, (&report{result: oneFailed, audit: consistent}).verdict(true), "1 of the calls failed")
	assert.ErrorContains(t,
		(&report{result: oneFailed, audit: consistent, findings: findings{LostOrders: 1}}).verdict(false), "contradict 1")
}
