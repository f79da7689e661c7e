package auth

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"
)

type object = map[string]any

// signer is one key of an identity provider.
type signer struct {
	id      string
	public  ed25519.PublicKey
	private ed25519.PrivateKey
}

func newSigner(t *testing.T, id string) signer {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return signer{id, public, private}
}

func (s signer) jwk(more object) object {
	key := object{"kty": "OKP", "crv": "Ed25519", "kid": s.id, "x": base64.RawURLEncoding.EncodeToString(s.public)}
	maps.Copy(key, more)
	return key
}

// sign returns a token that is valid for alice, but for the changed claims. A nil claim is left out.
func (s signer) sign(t *testing.T, changes object) string {
	claims := jwt.MapClaims{"sub": "alice", "iss": "shop", "aud": "seckill", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims)
	if s.id != "" {
		token.Header["kid"] = s.id
	}
	text, err := token.SignedString(s.private)
	require.NoError(t, err)
	return text
}

// provider is an identity provider, with a verifier that trusts it.
type provider struct {
	*jwtVerifier
	handler atomic.Pointer[http.HandlerFunc]
	fetches atomic.Int64
}

func newProvider(t *testing.T, keys ...object) *provider {
	p := new(provider)
	p.answer(withKeys(keys...))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fetches.Add(1)
		(*p.handler.Load())(w, r)
	}))
	t.Cleanup(server.Close)
	var err error
	p.jwtVerifier, err = newJWTVerifier(t.Context(), JWTConfig{JWKSURL: server.URL, Issuer: "shop", Audience: "seckill"})
	require.NoError(t, err)
	return p
}

func (p *provider) answer(handler http.HandlerFunc) { p.handler.Store(&handler) }

func (p *provider) check(t *testing.T, token string) error {
	_, err := p.verify(t.Context(), token)
	return err
}

func withKeys(keys ...object) http.HandlerFunc {
	return withJSON(object{"keys": append([]object{}, keys...)})
}

func withJSON(body object) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(body) }
}
