package lock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	redsyncredis "github.com/go-redsync/redsync/v4/redis"
)

// ballot is one voter's part in one attempt at a lock, in the shape of a redsync
// pool. It says yes if all its nodes do; mostly it has just one.
type ballot struct {
	nodes []*node
	won   atomic.Bool // the attempt became a lock, so its release is news to waiters

	// redsync moves on once it has a majority, so it can release while a slow
	// node is still acquiring. mu puts the two in order.
	mu      sync.Mutex
	granted int // how many of nodes, from the first, have set the key
	closed  bool
}

func (b *ballot) acquire(ctx context.Context, c command) (bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return false, nil
	}
	for _, n := range b.nodes {
		ok, err := n.do(ctx, c)
		if err != nil {
			// The key may be set all the same. The caller need not sit out a second timeout for that.
			go n.do(ctx, command{verb: withdraw, key: c.key, owner: c.owner}) //nolint:errcheck // the lease is the fallback
		}
		if !ok {
			return false, err
		}
		b.granted++
	}
	return true, nil
}

func (b *ballot) extend(ctx context.Context, c command) (bool, error) {
	for _, n := range b.nodes {
		if ok, err := n.do(ctx, c); !ok {
			return false, err
		}
	}
	return true, nil
}

// release goes backwards, so that whoever gets the first node finds the others free.
func (b *ballot) release(ctx context.Context, key, owner string) (bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	c := command{verb: withdraw, key: key, owner: owner}
	if b.won.Load() {
		c.verb = release
	}
	held := b.granted == len(b.nodes)
	var failures error
	for i := b.granted - 1; i >= 0; i-- {
		ok, err := b.nodes[i].do(ctx, c)
		held, failures = held && ok, errors.Join(failures, err)
	}
	return held, failures
}

// Get implements redsync's Pool.
func (b *ballot) Get(ctx context.Context) (redsyncredis.Conn, error) {
	return &ballotConn{ctx: ctx, ballot: b}, nil
}

// ballotConn has the three methods of a redsync Conn that locking uses.
type ballotConn struct {
	redsyncredis.Conn
	ctx    context.Context
	ballot *ballot
}

func (c *ballotConn) SetNX(key, owner string, length time.Duration) (bool, error) {
	return c.ballot.acquire(c.ctx, command{verb: acquire, key: key, owner: owner, millis: length.Milliseconds()})
}

// Eval runs our counterpart of one of redsync's two scripts, which it does not
// export. They differ in their arguments: (key, owner) and (key, owner, milliseconds).
func (c *ballotConn) Eval(_ *redsyncredis.Script, args ...any) (any, error) {
	key, _ := args[0].(string)
	owner, _ := args[1].(string)
	switch last := args[len(args)-1].(type) {
	case string:
		return scriptReply(c.ballot.release(c.ctx, key, owner))
	case int:
		return scriptReply(c.ballot.extend(c.ctx, command{verb: extend, key: key, owner: owner, millis: int64(last)}))
	default:
		return nil, fmt.Errorf("redsync ran an unknown script with the arguments %v", args)
	}
}

func (*ballotConn) Close() error { return nil }

func scriptReply(ok bool, err error) (int64, error) {
	if ok {
		return 1, nil
	}
	return 0, err
}
