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

// The first argument is the lease. Then each run of keys with one verb and one owner has those two and its length.
// A release is announced as package lock does it, for the callers who wait there.
const claimScript = `
local replies, last = {}, 0
for run = 2, #ARGV, 3 do
	local owner, first = ARGV[run + 1], last + 1
	last = last + ARGV[run + 2]
	if ARGV[run] == "+" then
		for i = first, last do
			local holder = redis.call("SET", KEYS[i], owner, "NX", "GET", "PX", ARGV[1])
			replies[i] = (not holder or holder == owner) and 1 or 0
		end
	else
		local owned = {}
		for i = first, last do
			replies[i] = redis.call("GET", KEYS[i]) == owner and 1 or 0
			if replies[i] == 1 then
				owned[#owned + 1] = KEYS[i]
				redis.pcall("PUBLISH", KEYS[i], "")
			end
		end
		if #owned > 0 then
			redis.call("DEL", unpack(owned))
		end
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
		keys, args := make([]string, len(part)), []any{c.lease.Milliseconds()}
		for i, first := 0, 0; i < len(part); i++ {
			keys[i] = part[i].key
			if next := i + 1; next == len(part) || part[next].verb != part[i].verb || part[next].owner != part[i].owner {
				args, first = append(args, string(part[i].verb), part[i].owner, next-first), next
			}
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
