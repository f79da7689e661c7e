package auth

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"

	"github.com/seckill/seckill/pkg/reason"
)

// Signatures by public key only: with HMAC, whoever can verify a token can forge one.
var signingMethods = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

// clockLeeway is how far the provider's clock may be from ours.
const clockLeeway = 10 * time.Second

var (
	errAlgorithm = reason.Unauthenticated.Errorf("the token's algorithm must be one of %s",
		strings.Join(signingMethods, ", "))
	errUnknownSigner = reason.Unauthenticated.Errorf(
		"the token is not signed by a usable key that the issuer publishes")
	errSignature = reason.Unauthenticated.Errorf("the token's signature does not match the key that it names")
)

// JWTConfig switches on buyers' JWTs. It needs all three fields.
type JWTConfig struct {
	JWKSURL  string `name:"jwt-jwks-url" placeholder:"URL" help:"Accept buyers' JWTs that a key at this URL signed. The subject is the user."`
	Issuer   string `name:"jwt-issuer" help:"The issuer that a JWT must name."`
	Audience string `name:"jwt-audience" help:"The audience that a JWT must name."`
}

type jwtVerifier struct {
	published *keySet
	findKey   jwt.Keyfunc
	parser    *jwt.Parser
}

func newJWTVerifier(ctx context.Context, config JWTConfig) (*jwtVerifier, error) {
	if config.JWKSURL == "" || config.Issuer == "" || config.Audience == "" {
		return nil, errors.New("--jwt-jwks-url, --jwt-issuer and --jwt-audience must be given together")
	}
	if address, err := url.Parse(config.JWKSURL); err != nil ||
		(address.Scheme != "https" && address.Scheme != "http") {
		return nil, errors.New("--jwt-jwks-url must begin with https:// or http://")
	}
	published := followKeySet(ctx, config.JWKSURL)
	keys, err := keyfunc.New(keyfunc.Options{Ctx: ctx, Storage: published.keys})
	if err != nil {
		return nil, err
	}
	return &jwtVerifier{published, keys.Keyfunc, jwt.NewParser(
		jwt.WithValidMethods(signingMethods),
		jwt.WithIssuer(config.Issuer),
		jwt.WithAudience(config.Audience),
		jwt.WithExpirationRequired(),
		jwt.WithLeeway(clockLeeway),
	)}, nil
}

// verify refuses a token for want of its key only after a fetch that began later than the call.
func (v *jwtVerifier) verify(ctx context.Context, text string) (Caller, error) {
	arrived := time.Now()
	for {
		upToDate := v.published.covers(arrived)
		var claims jwt.RegisteredClaims
		token, err := v.parser.ParseWithClaims(text, &claims, v.findKey)
		if err == nil {
			return buyer(claims.Subject)
		}
		if refusal := explainJWT(token, err); upToDate || !errors.Is(refusal, errUnknownSigner) {
			return Caller{}, refusal
		}
		if err := v.published.awaitRefresh(ctx); err != nil {
			return Caller{}, reason.Outage("the identity provider's key set", err)
		}
	}
}

func explainJWT(token *jwt.Token, err error) error {
	if claim, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && claim.Field != "" {
		return reason.Unauthenticated.Errorf("the token's claim %s must not be a JSON %s", claim.Field, claim.Value)
	}
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed), errors.Is(err, jwt.ErrTokenInvalidClaims):
		return reason.Unauthenticated.Errorf("%v", err)
	case token.Method == nil || !slices.Contains(signingMethods, token.Method.Alg()):
		return errAlgorithm
	case token.Header["kid"] == nil, errors.Is(err, jwkset.ErrKeyNotFound):
		return errUnknownSigner
	}
	return errSignature
}
