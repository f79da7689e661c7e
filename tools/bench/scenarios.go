package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/xtime"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	endless       = 1_000_000_000 // more stock than any run can sell
	soldOutStock  = 100
	mixedQuantity = 4
)

// scenario is what happens in one run.
type scenario func(*trial, context.Context) (run, error)

func (t *trial) wins(ctx context.Context) (run, error) {
	return t.everyCallWins(ctx, 1, load.Config{Callers: t.Callers, Duration: t.Duration})
}

func (t *trial) mixedQuantities(ctx context.Context) (run, error) {
	id, err := t.openOurSale(ctx, &voucherv1.Voucher{TotalStock: endless, MaxQuantity: mixedQuantity})
	if err != nil {
		return run{}, err
	}
	buyers := crowd{
		pace: load.Config{Callers: t.Callers, Duration: t.Duration}, vouchers: []int64{id}, quantity: mixedQuantity,
		expected: []reason.Reason{load.OK},
	}
	if err := t.warmUp(ctx, buyers); err != nil {
		return run{}, err
	}
	return t.measure(ctx, buyers)
}

func (t *trial) alone(ctx context.Context) (run, error) {
	return t.everyCallWins(ctx, 1, load.Config{Callers: 1, Duration: t.Duration})
}

func (t *trial) paced(ctx context.Context) (run, error) {
	return t.everyCallWins(ctx, 1, load.Config{Callers: t.Callers, Duration: t.Duration, Rate: float64(t.Rate)})
}

func (t *trial) manyVouchers(ctx context.Context) (run, error) {
	return t.everyCallWins(ctx, t.Vouchers, load.Config{Callers: t.Callers, Duration: t.Duration})
}

func (t *trial) soak(ctx context.Context) (run, error) {
	r, err := t.everyCallWins(ctx, 1, load.Config{Callers: t.Callers, Duration: t.Soak})
	if err == nil {
		r.addMemoryOverTime()
	}
	return r, err
}

func (t *trial) everyCallWins(ctx context.Context, vouchers int, pace load.Config) (run, error) {
	ids, err := t.openSales(ctx, vouchers, endless)
	if err != nil {
		return run{}, err
	}
	buyers := crowd{pace: pace, vouchers: ids, expected: []reason.Reason{load.OK}}
	if err := t.warmUp(ctx, buyers); err != nil {
		return run{}, err
	}
	return t.measure(ctx, buyers)
}

// sellOut opens a sale, sells all of it and waits until it is settled.
func (t *trial) sellOut(ctx context.Context, stock int) (vouchers []int64, placed *orderQueue, err error) {
	if vouchers, err = t.openSales(ctx, 1, int64(stock)); err != nil {
		return nil, nil, err
	}
	winners := crowd{
		pace: load.Config{Callers: t.Callers, Calls: stock}, vouchers: vouchers, won: &orderQueue{},
		expected: []reason.Reason{load.OK},
	}
	if _, err := t.send(ctx, winners); err != nil {
		return nil, nil, fmt.Errorf("place the orders: %w", err)
	}
	return vouchers, winners.won, t.system.awaitSettled(ctx)
}

func (t *trial) soldOut(ctx context.Context) (run, error) {
	ids, _, err := t.sellOut(ctx, soldOutStock)
	if err != nil {
		return run{}, err
	}
	losers := crowd{
		pace: load.Config{Callers: t.Callers, Duration: t.Duration}, vouchers: ids,
		expected: []reason.Reason{reason.SoldOut},
	}
	if err := t.warmUp(ctx, losers); err != nil {
		return run{}, err
	}
	return t.measure(ctx, losers)
}

// rush lasts until every call is answered, however long that takes.
func (t *trial) rush(ctx context.Context) (run, error) {
	stock := t.Users / usersPerUnit
	ids, err := t.openSales(ctx, 2, int64(stock))
	if err != nil {
		return run{}, err
	}
	rehearsal := crowd{
		pace: load.Config{Callers: t.Callers, Calls: t.Users * clicksPerUser}, vouchers: ids[:1], clicks: clicksPerUser,
		expected: []reason.Reason{load.OK, reason.SoldOut, reason.AlreadyOrdered, reason.PurchaseInProgress},
	}
	if err := t.warmUp(ctx, rehearsal); err != nil {
		return run{}, err
	}
	sale := rehearsal
	sale.vouchers = ids[1:]
	r, err := t.measure(ctx, sale)
	if sold := r.Outcomes[load.OK]; err == nil && sold != stock {
		return r, fmt.Errorf("%d of %d units were sold", sold, stock)
	}
	return r, err
}

// locked measures the buyers of one voucher while a crowd is stuck on another.
func (t *trial) locked(ctx context.Context) (run, error) {
	ids, err := t.openSales(ctx, 2, endless)
	if err != nil {
		return run{}, err
	}
	stuck := crowd{
		pace: load.Config{Callers: t.Callers, Duration: t.LockTime}, vouchers: ids[:1],
		expected: []reason.Reason{load.OK, reason.Unavailable, reason.DeadlineExceeded, reason.Overloaded},
	}
	quiet := crowd{
		pace: load.Config{Callers: t.Callers, Duration: t.LockTime, Rate: float64(t.Rate)}, vouchers: ids[1:],
		expected: []reason.Reason{load.OK},
	}
	if err := t.warmUp(ctx, quiet); err != nil {
		return run{}, err
	}
	release, err := t.databases.lockVoucher(ctx, ids[0])
	if err != nil {
		return run{}, err
	}
	var beside errgroup.Group
	beside.Go(func() error { return errors.Join(pause(ctx, t.LockTime), release()) })
	beside.Go(func() error {
		_, err := t.send(ctx, stuck)
		return err
	})
	r, err := t.measure(ctx, quiet)
	return r, errors.Join(err, beside.Wait())
}

func (t *trial) idle(ctx context.Context) (run, error) { return t.idleFor(ctx, t.Duration) }

func (t *trial) idleFor(ctx context.Context, length time.Duration) (run, error) {
	if err := pause(ctx, t.warmUpTime()); err != nil {
		return run{}, err
	}
	return t.observe(ctx, func() (*load.Result, error) {
		return &load.Result{Elapsed: length}, pause(ctx, length)
	})
}

func pause(ctx context.Context, length time.Duration) error {
	xtime.Sleep(ctx, length)
	return context.Cause(ctx)
}
