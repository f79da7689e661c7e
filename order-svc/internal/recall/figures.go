package recall

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

// Total is the orders in one status, as the caller was shown them.
type Total struct {
	Status               order.Status
	Orders, Units, Money int64
}

// Preview counts the orders that a recall concerns, and refuses figures as the recall would. It changes nothing.
func (r Recalls) Preview(ctx context.Context, request Request) (found *stats.Sale, err error) {
	pool := r.Pools.Scans
	if len(request.UserIDs) == 0 {
		pool = r.Pools.Background // it takes the feed's lock, which is no reader's to hold
	}
	err = mysqldb.Transact(ctx, pool, func(tx mysqldb.Session) (err error) {
		found, err = request.checkFigures(ctx, tx)
		return err
	})
	return found, err
}

// checkFigures returns the orders concerned as they stand, unless they are not as expected.
func (r Request) checkFigures(ctx context.Context, tx mysqldb.Session) (found *stats.Sale, err error) {
	if len(r.UserIDs) == 0 {
		found, err = feed.CurrentStats(ctx, tx, r.VoucherID)
	} else {
		found, err = stats.OfUsers(ctx, tx, r.VoucherID, r.UserIDs)
	}
	if err != nil {
		return nil, err
	}
	for _, expected := range r.Expected {
		tally, money := found.Total(expected.Status)
		if err := cmp.Or(
			check.Expected(fmt.Sprintf("the number of %s orders", expected.Status), &expected.Orders, tally.Orders),
			check.Expected(fmt.Sprintf("the number of %s units", expected.Status), &expected.Units, tally.Units),
			check.Expected(fmt.Sprintf("the pay_value of the %s orders", expected.Status), &expected.Money, money),
		); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Strangers returns those of the users who have no order of a voucher, and have never joined its queue.
func (r Recalls) Strangers(ctx context.Context, voucherID int64, userIDs []string) (strangers []string, err error) {
	buyers, err := r.Orders.BuyersAmong(ctx, voucherID, userIDs)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(userIDs), func(id string) bool { return slices.Contains(buyers, id) })
	if len(others) == 0 {
		return nil, nil
	}
	answers, err := r.Vouchers.FindInQueue(ctx, voucherID, others)
	for i, answer := range answers {
		if answer.GetEntry() == nil {
			strangers = append(strangers, others[i])
		}
	}
	return strangers, err
}
