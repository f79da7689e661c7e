package recall

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

// Total is the orders in one status, as the caller was shown them.
type Total struct {
	Status               order.Status
	Orders, Units, Money int64
	// Refundable is checked if given.
	Refundable *int64
}

// Preview counts the orders that a recall concerns, and refuses figures as the recall would. It changes nothing.
func (r Recalls) Preview(ctx context.Context, request Request) (*stats.Sale, error) {
	found, err := r.Orders.CurrentStats(ctx, request.VoucherID, request.UserIDs)
	if err != nil {
		return nil, err
	}
	return found, request.checkFigures(found)
}

func (r Request) checkFigures(found *stats.Sale) error {
	for _, expected := range r.Expected {
		tally, money := found.Total(expected.Status)
		if err := cmp.Or(
			check.Expected(fmt.Sprintf("the number of %s orders", expected.Status), &expected.Orders, tally.Orders),
			check.Expected(fmt.Sprintf("the number of %s units", expected.Status), &expected.Units, tally.Units),
			check.Expected(fmt.Sprintf("the pay_value of the %s orders", expected.Status), &expected.Money, money.Value),
			check.Expected(fmt.Sprintf("the refundable_amount of the %s orders", expected.Status), expected.Refundable, money.Refundable),
		); err != nil {
			return err
		}
	}
	return nil
}

// UnknownUsers returns those of the users who have no order of a voucher, and have never joined its queue.
func (r Recalls) UnknownUsers(ctx context.Context, voucherID int64, userIDs []string) (unknown []string, err error) {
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
			unknown = append(unknown, others[i])
		}
	}
	return unknown, err
}
