package bench

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const shoeSizes = 9

// openSizes opens a sale whose first variant has this stock, and the others enough. It returns a crowd for all of them.
func (t *trial) openSizes(ctx context.Context, firstStock int64) (crowd, error) {
	v, buyers := &voucherv1.Voucher{}, crowd{
		pace: load.Config{Callers: t.Callers, Duration: t.Duration}, expected: []reason.Reason{load.OK},
	}
	for id := range variant.ID(shoeSizes) {
		v.Variants = append(v.Variants, &voucherv1.Variant{Name: fmt.Sprint("EU ", 38+id), TotalStock: endless / shoeSizes})
		buyers.variants = append(buyers.variants, id+1)
	}
	v.Variants[0].TotalStock = firstStock
	id, err := t.openOurSale(ctx, v)
	buyers.vouchers = []int64{id}
	return buyers, err
}

func (t *trial) sizesWin(ctx context.Context) (run, error) {
	buyers, err := t.openSizes(ctx, endless/shoeSizes)
	if err == nil {
		err = t.warmUp(ctx, buyers)
	}
	if err != nil {
		return run{}, err
	}
	return t.measure(ctx, buyers)
}

// sizeSoldOut measures the refusals of one size while the others sell.
func (t *trial) sizeSoldOut(ctx context.Context) (run, error) {
	all, err := t.openSizes(ctx, soldOutStock)
	if err != nil {
		return run{}, err
	}
	first, losers, others := all, all, all
	first.variants, first.pace = all.variants[:1], load.Config{Callers: t.Callers, Calls: soldOutStock}
	losers.variants, losers.expected = all.variants[:1], []reason.Reason{reason.SoldOut}
	others.variants, others.pace.Rate = all.variants[1:], float64(t.Rate)
	if _, err := t.send(ctx, first); err != nil {
		return run{}, err
	}
	if err := t.warmUp(ctx, losers); err != nil {
		return run{}, err
	}
	var beside errgroup.Group
	beside.Go(func() error {
		_, err := t.send(ctx, others)
		return err
	})
	r, err := t.measure(ctx, losers)
	return r, errors.Join(err, beside.Wait())
}
