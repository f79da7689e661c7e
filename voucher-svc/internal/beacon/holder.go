package beacon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/drand"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

const interval = time.Second

// Draws is the voucher database.
type Draws interface {
	// AwaitingBeacon returns some of the draws whose round is due, oldest first.
	AwaitingBeacon(ctx context.Context) ([]voucher.Sale, error)
	HoldDraw(ctx context.Context, id int64, p waitlist.Publication, expectedEntrants *int64) (voucher.Voucher, error)
}

// Run holds draws until ctx ends. Every replica may: a round has one signature. Without relays it asks nobody.
func (relays Relays) Run(ctx context.Context, draws Draws) {
	logs := rate.Sometimes{Interval: 10 * time.Second}
	for ticks := time.Tick(interval); len(relays) > 0; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if err := relays.holdDue(ctx, draws); err != nil && ctx.Err() == nil {
			logs.Do(func() { slog.Warn("a draw is waiting for its beacon", "error", err) })
		}
	}
}

func (relays Relays) holdDue(ctx context.Context, draws Draws) error {
	due, err := draws.AwaitingBeacon(ctx)
	if err != nil {
		return err
	}
	idsOf := map[drand.Round][]int64{}
	for _, sale := range due {
		round := drand.RoundFor(sale.BeginTime)
		idsOf[round] = append(idsOf[round], sale.ID)
	}
	var rounds errgroup.Group
	for round, ids := range idsOf {
		rounds.Go(func() error {
			signature, err := relays.fetch(ctx, round)
			if err != nil {
				return fmt.Errorf("round %d, for the vouchers %v: %w", round, ids, err)
			}
			for _, id := range ids {
				_, holdErr := draws.HoldDraw(ctx, id, waitlist.Publication{Signature: string(signature)}, nil)
				err = errors.Join(err, holdErr)
			}
			return err
		})
	}
	return rounds.Wait()
}

// Overdue returns how many seconds the oldest draw has waited since its round was due.
func Overdue(ctx context.Context, draws Draws) (float64, error) {
	due, err := draws.AwaitingBeacon(ctx)
	if len(due) == 0 {
		return 0, err
	}
	return due[0].Now.Sub(drand.RoundFor(due[0].BeginTime).Due()).Seconds(), err
}
