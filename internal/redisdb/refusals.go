package redisdb

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"
)

// refusalLog names the cause when Redis refuses a command because of how it is set
// up. Some callers, such as an unlock and the rate limit, carry on without a word.
//
// It watches the real commands, where a check at the start would miss a Redis that
// was down then, and would ask for commands that this process never sends.
type refusalLog struct {
	lines sync.Map // a *rate.Sometimes for each command's name
}

func (*refusalLog) DialHook(next redis.DialHook) redis.DialHook { return next }

func (l *refusalLog) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		err := next(ctx, command)
		l.note(command, err)
		return err
	}
}

func (l *refusalLog) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		err := next(ctx, commands)
		for _, command := range commands {
			l.note(command, command.Err())
		}
		return err
	}
}

func (l *refusalLog) note(command redis.Cmder, err error) {
	if err == nil || errors.Is(err, redis.Nil) {
		return
	}
	cause := causeOf(err.Error())
	if cause == "" || command.Name() == "hello" { // the library does without HELLO
		return
	}
	line, _ := l.lines.LoadOrStore(command.Name(), &rate.Sometimes{Interval: time.Minute})
	line.(*rate.Sometimes).Do(func() {
		slog.Error("Redis refuses a command that this service needs", "command", command.Name(), "cause", cause)
	})
}

// causeOf returns "" for a reply that does not blame the setup. It quotes only
// replies that never repeat a command's arguments, which may be a login token.
func causeOf(reply string) string {
	switch {
	case strings.HasPrefix(reply, "ERR unknown command"):
		return "the server lacks it, or has it renamed or disabled"
	case strings.HasPrefix(reply, "NOPERM"), strings.HasPrefix(reply, "ERR ACL failure"),
		strings.Contains(reply, "user executing the script"):
		return "the ACL of the user in --redis-url does not allow it: " + reply
	case strings.HasPrefix(reply, "MOVED "):
		return "the server is one node of a Cluster, which needs a --redis-url that begins with redis+cluster://"
	case strings.Contains(reply, "ERR syntax error"): // Redis 6 puts more in front when a script fails
		return "the server is too old; it must be Redis 7 or later"
	}
	return ""
}
