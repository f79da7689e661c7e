package auth

import (
	"context"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/seckill/seckill/internal/apikey"
)

const (
	// recheckInterval is how long a stream outlives a login token that has been deleted.
	recheckInterval = 5 * time.Second
	// jwtRecheckInterval is longer, since a JWT says when it ends. Only its signer's key can be withdrawn before that.
	jwtRecheckInterval = time.Minute
	// keyRecheckInterval is short, since such a check asks nobody.
	keyRecheckInterval = 200 * time.Millisecond
	recheckTimeout     = 10 * time.Second
)

// WhileValid is for a stream whose header has been accepted. The context that it returns ends when Authenticate
// stops accepting the header, and has that error as its cause.
func (a *Authenticator) WhileValid(ctx context.Context, header string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	var recheck func()
	recheck = func() {
		if ctx.Err() != nil {
			return
		}
		bounded, stop := context.WithTimeout(ctx, recheckTimeout)
		defer stop()
		if _, err := a.Authenticate(bounded, header); err != nil {
			cancel(err)
			return
		}
		time.AfterFunc(untilRecheck(header), recheck)
	}
	first := time.AfterFunc(untilRecheck(header), recheck)
	return ctx, func() {
		first.Stop() // so that streams which come and go leave nothing behind
		cancel(nil)
	}
}

// untilRecheck may trust the claims, since the header has been accepted.
func untilRecheck(header string) time.Duration {
	header = strings.TrimSpace(header)
	credential := header[strings.LastIndex(header, " ")+1:]
	if strings.HasPrefix(credential, apikey.Prefix) {
		return keyRecheckInterval
	}
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(credential, &claims); err != nil || claims.ExpiresAt == nil {
		return recheckInterval
	}
	left := time.Until(claims.ExpiresAt.Add(clockLeeway))
	return min(max(left, time.Second), jwtRecheckInterval)
}
