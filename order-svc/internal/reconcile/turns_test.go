package reconcile

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/order-svc/internal/store"
)

// backlog has 100,000 due orders of voucher 1, and then one of voucher 2.
func backlog(_ context.Context, after store.DueOrder, exceptVouchers []int64, limit int) (page []store.DueOrder, _ error) {
	for id := after.OrderID + 1; id <= 100_001 && len(page) < limit; id++ {
		if due := (store.DueOrder{VoucherID: 1 + id/100_001, OrderID: id}); !slices.Contains(exceptVouchers, due.VoucherID) {
			page = append(page, due)
		}
	}
	return page, nil
}

func TestAVoucherWithABacklogLetsTheOthersPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		served := map[int64]int{}
		more, err := takeTurns(t.Context(), backlog, func(_ context.Context, due []store.DueOrder) ([]int64, error) {
			time.Sleep(100 * time.Millisecond) // on the bubble's clock
			for _, due := range due {
				served[due.VoucherID]++
			}
			return nil, nil
		})
		assert.NoError(t, err)
		assert.True(t, more)
		assert.Equal(t, map[int64]int{1: 2 * pageSize, 2: 1}, served)
	})
}

func TestAVoucherThatFailsIsPassedOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pages []int64
		blocked := errors.New("blocked")
		_, err := takeTurns(t.Context(), backlog, func(_ context.Context, due []store.DueOrder) ([]int64, error) {
			if pages = append(pages, due[0].VoucherID); due[0].VoucherID == 1 {
				return []int64{1}, blocked
			}
			return nil, nil
		})
		assert.ErrorIs(t, err, blocked)
		assert.Equal(t, []int64{1, 2}, pages)
	})
}
