// Package orderid draws 63-bit order ids: 31 bits of seconds, which last until
// 2094, and then 32 bits of a Redis counter that replicas lease in blocks.
//
// Every id is odd and above 2^53, where a float64 holds only even numbers. So
// an id that JavaScript or a spreadsheet has rounded names no order.
//
// If Redis loses the counter, an id can repeat within that second. The ledger
// refuses it, and the purchase draws another.
package orderid

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/pkg/batch"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	counterKey = "seckill:order-id"
	blockSize  = 20_000
	// minSeconds keeps ids above 2^53 even on a machine whose clock is years behind.
	minSeconds = 1 << (53 - 32)
)

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// Generator draws ids.
type Generator struct {
	redis redis.UniversalClient
	// leases lets all who found the block empty wait for one new block.
	leases *batch.Batcher[struct{}, struct{}]

	mu         sync.Mutex
	used, last int64
}

// New returns a Generator, which leases its first block on first use.
func New(client redis.UniversalClient) *Generator {
	g := &Generator{redis: client}
	g.leases = batch.New(telemetry.Stage("id_block", time.Second), g.lease)
	return g
}

// Next returns a positive id.
func (g *Generator) Next(ctx context.Context) (int64, error) {
	for {
		if counter, ok := g.take(); ok {
			return compose(time.Now(), counter), nil
		}
		if _, err := g.leases.Do(ctx, struct{}{}); err != nil {
			return 0, reason.Outage("Redis", err)
		}
	}
}

func compose(now time.Time, counter int64) int64 {
	seconds := max(int64(now.Sub(epoch)/time.Second), minSeconds)
	return seconds<<32 | int64(uint32(counter))
}

// take returns the block's next odd value.
func (g *Generator) take() (counter int64, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	next := (g.used + 1) | 1
	if next > g.last {
		return 0, false
	}
	g.used = next
	return next, true
}

func (g *Generator) lease(ctx context.Context, waiting []struct{}) ([]struct{}, error) {
	if _, refilled := g.take(); refilled {
		return waiting, nil
	}
	last, err := g.redis.IncrBy(ctx, counterKey, blockSize).Result()
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.used, g.last = last-blockSize, last
	return waiting, nil
}
