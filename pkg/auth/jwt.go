package auth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/pkg/reason"
)

// Signatures by public key only: with HMAC, whoever can verify a token can forge one.
var signingMethods = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

// JWTConfig switches on buyers' JWTs. It needs all three fields.
type JWTConfig struct {
	JWKSURL  string `name:"jwt-jwks-url" placeholder:"URL" help:"Accept buyers' JWTs that a key at this URL signed. The subject is the user."`
	Issuer   string `name:"jwt-issuer" help:"The issuer that a JWT must name."`
	Audience string `name:"jwt-audience" help:"The audience that a JWT must name."`
}

type jwtVerifier struct {
	keys   keyfunc.Keyfunc
	parser *jwt.Parser
}

func newJWTVerifier(ctx context.Context, config JWTConfig) (*jwtVerifier, error) {
	if config.JWKSURL == "" || config.Issuer == "" || config.Audience == "" {
		return nil, errors.New("--jwt-jwks-url, --jwt-issuer and --jwt-audience must be given together")
	}
	if address, err := url.Parse(config.JWKSURL); err != nil || (address.Scheme != "https" && address.Scheme != "http") {
		return nil, errors.New("--jwt-jwks-url must begin with https:// or http://")
	}
	keys, err := keyfunc.NewDefaultOverrideCtx(ctx, []string{config.JWKSURL}, keyfunc.Override{
		HTTPTimeout:       5 * time.Second,
		RefreshInterval:   5 * time.Minute,
		RefreshUnknownKID: rate.NewLimiter(rate.Every(time.Second), 1),
		RateLimitWaitMax:  2 * time.Second,
	})
	if err != nil {
		return nil, fmt.Errorf("--jwt-jwks-url: %w", err)
	}
	return &jwtVerifier{keys, jwt.NewParser(
		jwt.WithValidMethods(signingMethods),
		jwt.WithIssuer(config.Issuer),
		jwt.WithAudience(config.Audience),
		jwt.WithExpirationRequired(),
	)}, nil
}

func (v *jwtVerifier) verify(ctx context.Context, token string) (Caller, error) {
	var claims jwt.RegisteredClaims
	_, err := v.parser.ParseWithClaims(token, &claims, v.keys.KeyfuncCtx(ctx))
	switch {
	case err == nil:
		return buyer(claims.Subject)
	case errors.Is(err, jwt.ErrTokenInvalidClaims):
		return Caller{}, reason.Unauthenticated.Errorf("%v", err)
	case errors.Is(err, jwt.ErrTokenUnverifiable) && !v.hasKeys(ctx):
		return Caller{}, reason.Outage("the identity provider's key set", err)
	}
	return Caller{}, reason.Unauthenticated.Errorf("the token is not a JWT signed by one of the issuer's keys")
}

func (v *jwtVerifier) hasKeys(ctx context.Context) bool {
	keys, err := v.keys.Storage().KeyReadAll(ctx)
	return err == nil && len(keys) > 0
}
