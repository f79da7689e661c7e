package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/stack"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

// Token signs a buyer in to the local stack, as a shop's own login would.
type Token struct {
	User string         `arg:"" help:"The buyer's user id."`
	TTL  input.Duration `default:"24h" help:"How long the token lasts, unless the stack stops first."`
	Dir  string         `env:"SECKILL_DIR" default:".seckill" help:"The local stack's directory."`
}

// Run stores a new token in Redis and prints it.
func (c *Token) Run(ctx context.Context, stdout io.Writer) error {
	if c.User == "" || len(c.User) > check.MaxKeyBytes {
		return fmt.Errorf("a user id has 1 to %d bytes", check.MaxKeyBytes)
	}
	info, err := stack.Read(c.Dir)
	if errors.Is(err, stack.ErrNotRunning) {
		return fmt.Errorf("%w; start one with `seckillctl up`, or give --dir", err)
	}
	if err != nil {
		return err
	}
	token, err := signIn(ctx, info, c.User, time.Duration(c.TTL))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(stdout, token)
	return err
}

// signIn returns a new token of the user's.
func signIn(ctx context.Context, info stack.Info, user string, ttl time.Duration) (string, error) {
	logging.Disable() // The error below says it all.
	store := redis.NewClient(&redis.Options{Addr: info.RedisAddr, MaxRetries: -1, DialerRetries: 1})
	defer store.Close()

	token := rand.Text()
	_, err := store.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HSet(ctx, stack.LoginTokenPrefix+token, stack.LoginTokenField, user)
		pipe.PExpire(ctx, stack.LoginTokenPrefix+token, ttl)
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("store the token in Redis: %w", err)
	}
	return token, nil
}
