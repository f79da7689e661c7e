package lock

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// command is one atomic step on a lock's key. The client resends commands whose
// reply was lost, so each must be harmless when it runs twice.
type command struct {
	verb   verb
	key    string
	owner  string
	millis int64 // the lease, for acquire and extend
}

type verb uint8

const (
	acquire verb = iota
	extend
	release
	withdraw // undo a failed attempt; announcing that would wake its own waiter, again and again
)

var (
	extendScript = redis.NewScript(`
		if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end
		return redis.call("PEXPIRE", KEYS[1], ARGV[2])`)

	// pcall, because a Redis user may be barred from channels. Waiters then poll.
	releaseScript = redis.NewScript(`
		if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end
		redis.pcall("PUBLISH", KEYS[1], "")
		return redis.call("DEL", KEYS[1])`)

	withdrawScript = redis.NewScript(`
		if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end
		return redis.call("DEL", KEYS[1])`)
)

// evalFunc is [redis.Script.Eval] or [redis.Script.EvalSha].
type evalFunc func(*redis.Script, context.Context, redis.Scripter, []string, ...any) *redis.Cmd

func (c command) send(ctx context.Context, pipeline redis.Pipeliner, eval evalFunc) *redis.Cmd {
	switch c.verb {
	case acquire: // GET, so that a resent SET finds its own token, and not just "taken"
		return pipeline.Do(ctx, "set", c.key, c.owner, "nx", "get", "px", c.millis)
	case extend:
		return eval(extendScript, ctx, pipeline, []string{c.key}, c.owner, c.millis)
	case release:
		return eval(releaseScript, ctx, pipeline, []string{c.key}, c.owner)
	default:
		return eval(withdrawScript, ctx, pipeline, []string{c.key}, c.owner)
	}
}

// outcome reports whether the key was the owner's, or has become so.
func (c command) outcome(reply *redis.Cmd) (bool, error) {
	if c.verb != acquire {
		return reply.Bool()
	}
	previous, err := reply.Text()
	if errors.Is(err, redis.Nil) {
		return true, nil
	}
	return previous == c.owner, err
}
