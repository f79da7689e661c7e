package textbook

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/go-redsync/redsync/v4"
	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/pkg/lock"
)

// LockKey is the Redis key of a user's lock.
func LockKey(userID string) string { return "textbook:lock:" + userID }

// setNXExpire takes two commands to lock. A crash between them leaves a key that never expires.
func (s *orderService) setNXExpire(ctx context.Context, p *purchase) error {
	key := LockKey(p.userID)
	if ok, err := s.redis.SetNX(ctx, key, "locked", 0).Result(); !ok {
		return cmp.Or(err, errBusy)
	}
	p.reached(ctx, Locked)
	s.redis.PExpire(ctx, key, s.lease)
	defer s.redis.Del(ctx, key)
	return s.buy(ctx, p)
}

// blindDelete locks atomically, but deletes the key without asking whose it is by then.
func (s *orderService) blindDelete(ctx context.Context, p *purchase) error {
	key := LockKey(p.userID)
	if ok, err := s.redis.SetNX(ctx, key, "locked", s.lease).Result(); !ok {
		return cmp.Or(err, errBusy)
	}
	defer s.redis.Del(ctx, key)
	p.reached(ctx, Locked)
	return s.buy(ctx, p)
}

// getThenDelete asks whose the key is, but the answer can go stale before the DEL.
func (s *orderService) getThenDelete(ctx context.Context, p *purchase) error {
	key, token := LockKey(p.userID), rand.Text()
	if ok, err := s.redis.SetNX(ctx, key, token, s.lease).Result(); !ok {
		return cmp.Or(err, errBusy)
	}
	defer func() {
		if s.redis.Get(ctx, key).Val() == token {
			p.reached(ctx, CheckedOwner)
			s.redis.Del(ctx, key)
		}
	}()
	p.reached(ctx, Locked)
	return s.buy(ctx, p)
}

var deleteIfOwner = redis.NewScript(`
	if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end
	return redis.call("DEL", KEYS[1])`)

// luaUnlock asks and deletes in one step. Its lease can still end before its work does.
func (s *orderService) luaUnlock(ctx context.Context, p *purchase) error {
	key, token := LockKey(p.userID), rand.Text()
	if ok, err := s.redis.SetNX(ctx, key, token, s.lease).Result(); !ok {
		return cmp.Or(err, errBusy)
	}
	defer deleteIfOwner.Run(ctx, s.redis, []string{key}, token)
	p.reached(ctx, Locked)
	return s.buy(ctx, p)
}

// redsyncMutex is luaUnlock from a library, on a majority of however many Redis nodes there are.
// Callers can split several nodes between them so that none wins, hence a try for each node.
func (s *orderService) redsyncMutex(ctx context.Context, p *purchase) error {
	mutex := s.redsync.NewMutex(LockKey(p.userID),
		redsync.WithExpiry(s.lease), redsync.WithTries(s.nodes), redsync.WithTimeoutFactor(0.5))
	if err := mutex.LockContext(ctx); err != nil {
		if _, outage := errors.AsType[*redsync.RedisError](err); outage {
			return err
		}
		return errBusy
	}
	defer mutex.Unlock() //nolint:errcheck // the purchase is over either way
	p.reached(ctx, Locked)
	return s.buy(ctx, p)
}

// watchdog renews the lease for as long as the work takes.
func (s *orderService) watchdog(ctx context.Context, p *purchase) error {
	held, err := s.locker.Lock(ctx, LockKey(p.userID), lock.Options{Lease: s.lease, Watchdog: true})
	if errors.Is(err, lock.ErrTaken) {
		return errBusy
	}
	if err != nil {
		return err
	}
	defer held.Unlock() //nolint:errcheck // the purchase is over either way
	p.reached(ctx, Locked)
	return s.buy(held.Context(), p)
}
