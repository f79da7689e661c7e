package auth

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/pkg/reason"
)

// LoginConfig switches on the login tokens that a shop keeps in Redis: a hash
// for each token, with the user's id in one field. They are only ever read.
type LoginConfig struct {
	Enabled bool   `name:"login-tokens" help:"Accept buyers' login tokens from Redis."`
	Prefix  string `name:"login-token-prefix" default:"login:token:" help:"What comes before the token in its hash's key."`
	Field   string `name:"login-token-field" default:"id" help:"The hash's field that holds the user's id."`
}

type loginTokens struct {
	config   LoginConfig
	pipeline redisdb.Pipeline
}

func newLoginTokens(config LoginConfig, client redis.UniversalClient) *loginTokens {
	return &loginTokens{config, redisdb.NewPipeline(client, "login_token")}
}

func (l *loginTokens) lookUp(ctx context.Context, token string) (Caller, error) {
	user := redis.NewStringCmd(ctx, "hget", l.config.Prefix+token, l.config.Field)
	switch err := l.pipeline.Run(ctx, user); {
	case errors.Is(err, redis.Nil), redis.HasErrorPrefix(err, "WRONGTYPE"):
		return Caller{}, errUnknown
	case err != nil:
		return Caller{}, reason.Outage("the store of login tokens", err)
	}
	return buyer(user.Val())
}
