// Package auth tells who is calling: the holder of a role's key, or a buyer with their own token.
//
// The key set of JWTs, of at most 1 MiB, is fetched every five minutes. A key that cannot be read is skipped,
// certificates and thumbprints are ignored, and a failed fetch leaves the known keys in use. A token that names an
// unknown key waits for a new fetch; waiting tokens share it, and there is at most one a second. The call gets
// UNAVAILABLE if that fetch fails or takes over 5 s, or if 1,000 tokens are waiting already.
package auth

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/pkg/reason"
)

const maxCredentialBytes = 8192

// PublicScheme stands in place of Bearer for a key that must be refused unless it is a public one.
const PublicScheme = "Public"

var (
	errMissing = reason.Unauthenticated.Errorf("send the header `authorization: Bearer <key or token>`")
	errUnknown = reason.Unauthenticated.Errorf("the credential is not a known key or a valid token")

	errNotPublic = reason.Unauthenticated.Errorf(
		"visitors cannot read: the gateway's --public-key is not among the services' --public-keys")
)

// Config holds the flags for every kind of credential.
type Config struct {
	Keys  KeysConfig  `embed:""`
	JWT   JWTConfig   `embed:""`
	Login LoginConfig `embed:""`
}

// Authenticator checks credentials.
type Authenticator struct {
	keys  keyring
	jwt   *jwtVerifier // nil if switched off
	login *loginTokens // nil if switched off
	ring  *apikey.Ring // likewise
}

// New checks config. It refreshes JWT keys until ctx ends. Only login tokens need tokenStore.
func New(ctx context.Context, config Config, tokenStore redis.UniversalClient) (*Authenticator, error) {
	keys, err := newKeyring(config.Keys)
	if err != nil {
		return nil, err
	}
	a := &Authenticator{keys: keys}
	if config.JWT != (JWTConfig{}) {
		if a.jwt, err = newJWTVerifier(ctx, config.JWT); err != nil {
			return nil, err
		}
	}
	if config.Login.Enabled {
		if tokenStore == nil {
			return nil, errors.New("--login-tokens needs --redis-url")
		}
		a.login = newLoginTokens(config.Login, tokenStore)
	}
	return a, nil
}

// Accept adds the keys that are made while the services run. It comes before the first call.
func (a *Authenticator) Accept(ring *apikey.Ring) { a.ring = ring }

// CheckSignIn fails while the store of login tokens is in use and does not answer.
func (a *Authenticator) CheckSignIn(ctx context.Context) error {
	if a.login == nil {
		return nil
	}
	if _, err := a.login.lookUp(ctx, ""); reason.Of(err) == reason.Unavailable {
		return err
	}
	return nil
}

// Authenticate returns the caller behind an authorization header. The word Bearer is optional.
func (a *Authenticator) Authenticate(ctx context.Context, header string) (Caller, error) {
	credential := strings.TrimSpace(header)
	switch scheme, rest, found := strings.Cut(credential, " "); {
	case found && strings.EqualFold(scheme, "Bearer"):
		credential = strings.TrimSpace(rest)
	case found && scheme == PublicScheme:
		if caller, _ := a.keys.find(rest); caller.Role == Public {
			return caller, nil
		}
		return Caller{}, errNotPublic
	}
	if credential == "" {
		return Caller{}, errMissing
	}
	if len(credential) > maxCredentialBytes {
		return Caller{}, reason.Unauthenticated.Errorf("the credential is longer than %d bytes", maxCredentialBytes)
	}
	if caller, found := a.keys.find(credential); found {
		return caller, nil
	}
	switch {
	case a.ring != nil && strings.HasPrefix(credential, apikey.Prefix):
		holder, err := a.ring.Find(ctx, credential)
		return managed(holder), err
	case a.jwt != nil && strings.Count(credential, ".") == 2:
		return a.jwt.verify(ctx, credential)
	case a.login != nil:
		return a.login.lookUp(ctx, credential)
	}
	return Caller{}, errUnknown
}
