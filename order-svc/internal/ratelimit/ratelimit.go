// Package ratelimit counts each user's calls per second of the clock, across replicas.
package ratelimit

import (
	"context"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/pkg/reason"
)

const rememberedUsers = 10_000

// Limiter implements order.Limits.
type Limiter struct {
	perSecond int64
	pipeline  redisdb.Pipeline
	// exhausted holds the second that a user has used up, so that hammering costs Redis nothing.
	exhausted *lru.Cache[string, int64]
}

// New returns a Limiter. With perSecond 0 it admits every call.
func New(client redis.UniversalClient, perSecond int64) *Limiter {
	exhausted, _ := lru.New[string, int64](rememberedUsers) // fails only for a size below 1
	return &Limiter{perSecond, redisdb.NewPipeline(client, "rate_limit"), exhausted}
}

// Admit counts a call and refuses it if it is one too many. While Redis is down it refuses none.
func (l *Limiter) Admit(ctx context.Context, userID string) error {
	if l.perSecond == 0 {
		return nil
	}
	now := time.Now()
	second := now.Unix()
	if usedUp, _ := l.exhausted.Get(userID); usedUp != second {
		key := "seckill:rate:" + strconv.FormatInt(second, 10) + ":" + userID
		calls := redis.NewIntCmd(ctx, "incr", key)
		if l.pipeline.Run(ctx, calls, redis.NewBoolCmd(ctx, "expire", key, 2)) != nil || calls.Val() <= l.perSecond {
			return nil
		}
		l.exhausted.Add(userID, second)
	}
	refusal := reason.RateLimited.Errorf("this user has made more than %d calls in a second; slow down", l.perSecond)
	refusal.RetryAfter = time.Unix(second+1, 0).Sub(now)
	return refusal
}
