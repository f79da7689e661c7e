package userlock

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// claim is one step on one user's key. A Cluster's client may send it twice, which is harmless.
type claim struct {
	verb       verb
	key, owner string
}

type verb string

const (
	acquire verb = "+"
	free    verb = "-"
)

// reply says whether the key was the owner's, or has become so.
type reply int64

const (
	no reply = iota
	yes
	unanswered
)

// The first argument is the lease, and then each key has its verb and its owner in one.
// A release is announced as package lock does it, for the callers who wait there.
const claimScript = `
local replies = {}
for i, key in ipairs(KEYS) do
	local owner = string.sub(ARGV[i + 1], 2)
	if string.sub(ARGV[i + 1], 1, 1) == "+" then
		local holder = redis.call("SET", key, owner, "NX", "GET", "PX", ARGV[1])
		replies[i] = (not holder or holder == owner) and 1 or 0
	elseif redis.call("GET", key) == owner then
		redis.pcall("PUBLISH", key, "")
		replies[i] = redis.call("DEL", key)
	else
		replies[i] = 0
	end
end
return replies`

// claimer sends claims to Redis.
type claimer struct {
	client redis.UniversalClient
	lease  time.Duration
	// sharded means that a script can have only one slot's keys, so that each claim needs its own.
	sharded atomic.Bool
}

func newClaimer(client redis.UniversalClient, lease time.Duration) *claimer {
	c := &claimer{client: client, lease: lease}
	_, isCluster := client.(*redis.ClusterClient)
	c.sharded.Store(isCluster)
	return c
}

// send makes one round trip. Shards behind one address look like one server, until they refuse a script unrun.
func (c *claimer) send(ctx context.Context, claims []claim) ([]reply, error) {
	if !c.sharded.Load() {
		replies, err := c.sendScripts(ctx, claims, len(claims))
		if !redis.HasErrorPrefix(err, "CROSSSLOT") {
			return replies, nil
		}
		c.sharded.Store(true)
		slog.Info("Redis is sharded, so each user's lock gets a script of its own within the batch")
	}
	replies, _ := c.sendScripts(ctx, claims, 1)
	return replies, nil
}

// sendScripts also returns the first failure. The claims of a script that failed are unanswered, and the others stand.
func (c *claimer) sendScripts(ctx context.Context, claims []claim, perScript int) ([]reply, error) {
	pipeline := c.client.Pipeline()
	var scripts []*redis.Cmd
	for part := range slices.Chunk(claims, perScript) {
		keys, args := make([]string, len(part)), append(make([]any, 0, len(part)+1), c.lease.Milliseconds())
		for i, claim := range part {
			keys[i], args = claim.key, append(args, string(claim.verb)+claim.owner)
		}
		scripts = append(scripts, pipeline.Eval(ctx, claimScript, keys, args...))
	}
	_, err := pipeline.Exec(ctx)

	replies := slices.Repeat([]reply{unanswered}, len(claims))
	for i, script := range scripts {
		answers, _ := script.Int64Slice()
		for j, answer := range answers {
			replies[i*perScript+j] = reply(answer)
		}
	}
	return replies, err
}
