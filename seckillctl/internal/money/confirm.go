package money

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

// confirmationsAtOnce lets MySQL sync several commits together.
const confirmationsAtOnce = 8

type confirm struct {
	IDs         []string    `arg:"" optional:"" name:"refund" help:"The refunds' ids, unless --all is given."`
	ProviderRef string      `placeholder:"TEXT" help:"The payment provider's reference, for one refund."`
	All         bool        `help:"Confirm every refund in --state that the other flags select."`
	Before      *input.Time `placeholder:"TIME" help:"With --all: only those that were due before this time."`
	filter
	input.Confirmation
}

// Validate keeps a slip from confirming more than was meant.
func (c *confirm) Validate() error {
	switch {
	case c.All == (len(c.IDs) > 0):
		return errors.New("give refunds' ids or --all, and not both")
	case c.ProviderRef != "" && len(c.IDs) != 1:
		return errors.New("--provider-ref is for one refund")
	case !c.All && (c.filter != filter{} || c.Before != nil):
		return errors.New("--state, --voucher, --order, --shop and --before go with --all")
	case c.All && (c.State.Value == 0 || c.State.Value == orderv1.RefundState_REFUND_STATE_SENT):
		return errors.New("--all needs --state due or --state untracked")
	}
	return nil
}

func (c *confirm) Run(ctx context.Context, orders service, out output.Printer) error {
	if c.All {
		return c.confirmAll(ctx, orders)
	}
	for _, pasted := range c.IDs {
		id := strings.TrimPrefix(strings.TrimSpace(pasted), "'") // which an export gave it
		reply, err := orders.ConfirmRefund(ctx, &orderv1.ConfirmRefundRequest{RefundId: id, ProviderRef: c.ProviderRef})
		if err != nil {
			return err
		}
		if err := out.Print(reply.GetRefund(), Describe(reply.GetRefund())+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// confirmAll confirms the refunds that it has shown, and none that has become due since.
func (c *confirm) confirmAll(ctx context.Context, orders service) error {
	var ids []string
	sums := map[string]*big.Int{}
	for r, err := range c.all(ctx, orders) {
		if err != nil {
			return err
		}
		if c.Before == nil || r.GetCreateTime().AsTime().Before(c.Before.Proto().AsTime()) {
			sum := big.NewInt(r.GetAmount())
			if earlier := sums[r.GetCurrency()]; earlier != nil {
				sum.Add(sum, earlier)
			}
			ids, sums[r.GetCurrency()] = append(ids, r.GetId()), sum
		}
	}
	output.Note("Refunds to confirm: %d", len(ids))
	if len(ids) == 0 {
		return nil
	}
	for _, currency := range slices.Sorted(maps.Keys(sums)) {
		output.Note("  %s minor units %s", sums[currency], currency)
	}
	if err := c.Confirm(ctx, "Have all of them been sent?"); err != nil {
		return err
	}
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(confirmationsAtOnce)
	for _, id := range ids {
		calls.Go(func() error {
			_, err := orders.ConfirmRefund(ctx, &orderv1.ConfirmRefundRequest{RefundId: id})
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return fmt.Errorf("%w\nSome may be confirmed. The same command goes on with the rest", err)
	}
	output.Note("They are recorded as sent.")
	return nil
}
