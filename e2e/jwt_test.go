package e2e

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// signingKey is one key of an identity provider.
type signingKey struct {
	id      string
	public  ed25519.PublicKey
	private ed25519.PrivateKey
}

func newSigningKey(t *testing.T, id string) signingKey {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return signingKey{id, public, private}
}

// token is valid for alice, but for the changed claims. A nil claim is left out.
func (k signingKey) token(method jwt.SigningMethod, changes jwt.MapClaims) *jwt.Token {
	claims := jwt.MapClaims{"sub": "alice", "iss": "shop", "aud": "seckill", "exp": time.Now().Add(time.Hour).Unix()}
	for name, value := range changes {
		claims[name] = value
		if value == nil {
			delete(claims, name)
		}
	}
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = k.id
	return token
}

func (k signingKey) sign(t *testing.T, changes jwt.MapClaims) string {
	return must(k.token(jwt.SigningMethodEdDSA, changes).SignedString(k.private))(t)
}

func TestJWTs(t *testing.T) {
	t.Parallel()
	var published atomic.Pointer[signingKey]
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if key := published.Load(); key == nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			fmt.Fprintf(w, `{"keys": [{"kty": "OKP", "crv": "Ed25519", "kid": %q, "x": %q}]}`, key.id,
				base64.RawURLEncoding.EncodeToString(key.public))
		}
	}))
	t.Cleanup(provider.Close)
	flags := []string{"--jwt-jwks-url=" + provider.URL, "--jwt-issuer=shop", "--jwt-audience=seckill", "--login-tokens=false"}
	s := harness.Start(t, stack.Config{OrderArgs: flags, VoucherArgs: flags})
	id, key := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5}), newSigningKey(t, "first")
	place := func(token string) (*orderv1.Order, error) {
		return s.Backend.As(token).Place(t.Context(), id, "", "click")
	}

	t.Run("a provider that is down signs nobody out", func(t *testing.T) {
		harness.RequireReason(t, reason.Unavailable, failure(s.Backend.As(key.sign(t, nil)).Get(t.Context(), 1)))
	})

	published.Store(&key)
	t.Run("the subject is the user", func(t *testing.T) {
		assert.Equal(t, "alice", must(place(key.sign(t, nil)))(t).GetUserId())
		must(s.Backend.As(key.sign(t, nil)).GetVoucher(t.Context(), &voucherv1.GetVoucherRequest{VoucherId: id}))(t)
	})

	for name, token := range map[string]string{
		"expired":         key.sign(t, jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"never expiring":  key.sign(t, jwt.MapClaims{"exp": nil}),
		"not yet valid":   key.sign(t, jwt.MapClaims{"nbf": time.Now().Add(time.Hour).Unix()}),
		"wrong audience":  key.sign(t, jwt.MapClaims{"aud": "another service"}),
		"no audience":     key.sign(t, jwt.MapClaims{"aud": nil}),
		"wrong issuer":    key.sign(t, jwt.MapClaims{"iss": "another shop"}),
		"no subject":      key.sign(t, jwt.MapClaims{"sub": nil}),
		"long subject":    key.sign(t, jwt.MapClaims{"sub": strings.Repeat("x", 129)}),
		"wrong key":       newSigningKey(t, key.id).sign(t, nil),
		"unknown key":     newSigningKey(t, "unknown").sign(t, nil),
		"unsigned":        must(key.token(jwt.SigningMethodNone, nil).SignedString(jwt.UnsafeAllowNoneSignatureType))(t),
		"wrong algorithm": must(key.token(jwt.SigningMethodHS256, nil).SignedString([]byte(key.public)))(t),
		"garbled":         "a.b.c",
	} {
		t.Run(name, func(t *testing.T) { harness.RequireReason(t, reason.Unauthenticated, failure(place(token))) })
	}

	t.Run("login tokens are off", func(t *testing.T) {
		harness.RequireReason(t, reason.Unauthenticated, failure(s.SignIn(t, "alice").Get(t.Context(), 1)))
	})

	t.Run("a rotated key replaces the old one", func(t *testing.T) {
		next := newSigningKey(t, "second")
		published.Store(&next)
		must(place(next.sign(t, nil)))(t)
		harness.RequireReason(t, reason.Unauthenticated, failure(place(key.sign(t, nil))))
	})
}
