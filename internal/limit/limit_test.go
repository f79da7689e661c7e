package limit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/internal/limit"
	"github.com/seckill/seckill/pkg/reason"
)

func TestReturnedUnitsDoNotCount(t *testing.T) {
	var held limit.Holding
	held.Add(30, 2, 0)
	held.Add(20, 3, 2)
	held.Add(40, 4, 4)

	assert.Equal(t, limit.Holding{Units: 3, NewestOrder: 20, GivenUp: 1}, held)
	assert.NoError(t, held.Check(2, 5))
	assert.Equal(t, &reason.Error{
		Reason: reason.AlreadyOrdered, Message: "this user holds 3 of the 5 units that are allowed, and can buy 2 more",
		Metadata: map[string]string{"order_id": "20", "allowed": "2"},
	}, held.Check(3, 5))
	assert.Equal(t, reason.InvalidArgument, reason.Of(limit.Holding{}.Check(6, 5)))
	assert.NoError(t, held.CheckCancellations(2))
	assert.Equal(t, reason.TooManyCancellations, reason.Of(held.CheckCancellations(1)))
}
