package userlock

import (
	"context"
	"slices"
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

// sendClaims makes one round trip. On a Cluster a script can have only one slot's keys, so there each claim has its own.
func sendClaims(ctx context.Context, client redis.UniversalClient, claims []claim, lease time.Duration) []reply {
	perScript := len(claims)
	if _, isCluster := client.(*redis.ClusterClient); isCluster {
		perScript = 1
	}
	pipeline := client.Pipeline()
	var scripts []*redis.Cmd
	for part := range slices.Chunk(claims, perScript) {
		keys, args := make([]string, len(part)), append(make([]any, 0, len(part)+1), lease.Milliseconds())
		for i, c := range part {
			keys[i], args = c.key, append(args, string(c.verb)+c.owner)
		}
		scripts = append(scripts, pipeline.Eval(ctx, claimScript, keys, args...))
	}
	_, _ = pipeline.Exec(ctx) // each script has its own error

	replies := slices.Repeat([]reply{unanswered}, len(claims))
	for i, script := range scripts {
		answers, _ := script.Int64Slice()
		for j, answer := range answers {
			replies[i*perScript+j] = reply(answer)
		}
	}
	return replies
}
