// Package orderid draws 63-bit order ids: 31 bits of seconds, which last until
// 2094, and then 32 bits of a Redis counter that replicas lease in blocks.
//
// Every id is odd and above 2^53, where a float64 holds only even numbers. So
// an id that JavaScript or a spreadsheet has rounded names no order.
//
// Redis may lose the counter. So a block is claimed in MySQL before it is used, and lies above every earlier one.
// Its seconds are fixed then: ids do not tell which order is newer.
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
	counterKey   = "seckill:order-id"
	blockSize    = 20_000
	redisTimeout = time.Second
	claimTimeout = 2 * time.Second
	// minSeconds keeps ids above 2^53 even on a machine whose clock is years behind.
	minSeconds = 1 << (53 - 32)
)

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// Claims is the order database.
type Claims interface {
	LastClaimed(ctx context.Context) (int64, error)
	// Claim reports false unless the block lies above every id that has been claimed.
	Claim(ctx context.Context, first, last int64) (bool, error)
}

// Generator draws ids.
type Generator struct {
	redis  redis.UniversalClient
	claims Claims
	// leases lets all who found the block empty wait for one new block.
	leases *batch.Batcher[struct{}, struct{}]

	mu         sync.Mutex
	used, last int64
}

// New returns a Generator, which leases its first block on first use.
func New(client redis.UniversalClient, claims Claims) *Generator {
	g := &Generator{redis: client, claims: claims}
	g.leases = batch.New(telemetry.Stage("id_block", redisTimeout+claimTimeout), g.lease)
	return g
}

// Next returns a positive id.
func (g *Generator) Next(ctx context.Context) (int64, error) {
	for {
		if id, ok := g.take(); ok {
			return id, nil
		}
		if _, err := g.leases.Do(ctx, struct{}{}); err != nil {
			return 0, err
		}
	}
}

// firstID begins a block in the present second, or in the first after that which puts it above the last claim.
func firstID(now time.Time, counter, lastClaimed int64) int64 {
	seconds := max(int64(now.Sub(epoch)/time.Second), minSeconds, lastClaimed>>32)
	first := seconds<<32 | int64(uint32(counter))
	if first <= lastClaimed {
		first += 1 << 32
	}
	return first
}

// take returns the block's next odd value.
func (g *Generator) take() (id int64, ok bool) {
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
	asking, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	counter, err := g.redis.IncrBy(asking, counterKey, blockSize).Result()
	if err != nil {
		return nil, reason.Outage("Redis", err)
	}
	for {
		lastClaimed, err := g.claims.LastClaimed(ctx)
		if err != nil {
			return nil, err
		}
		first := firstID(time.Now(), counter-blockSize+1, lastClaimed)
		claimed, err := g.claims.Claim(ctx, first, first+blockSize-1)
		if err != nil {
			return nil, err
		}
		if claimed {
			g.mu.Lock()
			g.used, g.last = first-1, first+blockSize-1
			g.mu.Unlock()
			return waiting, nil
		}
	}
}
