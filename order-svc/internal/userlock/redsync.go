package userlock

import (
	"context"
	"slices"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/pkg/batch"
	"github.com/seckill/seckill/pkg/lock"
)

const redisTimeout = time.Second

// Redsync returns Locks that all replicas share. A batch has one redsync.Mutex, over its users' keys.
// Those are the keys that locker takes one at a time, so each excludes the other.
func Redsync(client redis.UniversalClient, locker *lock.Redis, options lock.Options) *Locks {
	send := together.Slices("lock", redisTimeout, newClaimer(client, options.Lease).send)
	return &Locks{locker: locker, options: options, tryAll: func(_ context.Context, keys []string) ([]bool, func()) {
		set := &keySet{send: send, keys: keys, granted: make([]bool, len(keys))}
		mutex := redsync.New(pool{set}).NewMutex(keys[0], redsync.WithExpiry(options.Lease))
		if mutex.TryLock() != nil {
			return make([]bool, len(keys)), func() {}
		}
		return set.granted, func() { _, _ = mutex.Unlock() } // the lease is the fallback
	}}
}

type pool struct{ keys *keySet }

func (p pool) Get(context.Context) (redsyncredis.Conn, error) { return p.keys, nil }

// keySet is a redsync connection on which a mutex stands for many keys. It holds the mutex if it gets any of them.
type keySet struct {
	redsyncredis.Conn // locking uses only the three methods below

	send    batch.Func[claim, reply]
	keys    []string
	granted []bool
}

func (*keySet) Close() error { return nil }

func (s *keySet) SetNX(_, owner string, _ time.Duration) (bool, error) {
	var unsure []string
	for i, reply := range s.claim(acquire, owner, s.keys) {
		s.granted[i] = reply == yes
		if reply == unanswered {
			unsure = append(unsure, s.keys[i])
		}
	}
	if len(unsure) > 0 { // they may be set all the same, but the batch need not sit out a second timeout for that
		go s.claim(free, owner, unsure)
	}
	return slices.Contains(s.granted, true), nil
}

// Eval stands in for redsync's script that releases a mutex. Its arguments are a key and the owner.
func (s *keySet) Eval(_ *redsyncredis.Script, args ...any) (any, error) {
	owner, _ := args[1].(string)
	var held []string
	for i, key := range s.keys {
		if s.granted[i] {
			held = append(held, key)
		}
	}
	for _, reply := range s.claim(free, owner, held) {
		if reply == no {
			losses.Inc()
		}
	}
	return int64(1), nil
}

// claim goes on whether or not the batch's callers wait: to walk away could strand a lock.
func (s *keySet) claim(verb verb, owner string, keys []string) []reply {
	if len(keys) == 0 {
		return nil
	}
	claims := make([]claim, len(keys))
	for i, key := range keys {
		claims[i] = claim{verb, key, owner}
	}
	ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
	defer cancel()
	replies, err := s.send(ctx, claims)
	if err != nil {
		return slices.Repeat([]reply{unanswered}, len(keys))
	}
	return replies
}
