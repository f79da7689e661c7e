package auth

import (
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/pkg/reason"
)

func TestTheProvidersClockMayBeALittleOff(t *testing.T) {
	t.Parallel()
	key := newSigner(t, "key")
	p := newProvider(t, key.jwk(nil))
	soon := time.Now().Add(5 * time.Second).Unix()

	assert.NoError(t, p.check(t, key.sign(t, object{"nbf": soon, "iat": soon})))
}

func TestARefusalNamesItsCause(t *testing.T) {
	t.Parallel()
	key := newSigner(t, "key")
	p := newProvider(t, key.jwk(nil))
	symmetric, err := jwt.New(jwt.SigningMethodHS256).SignedString([]byte("secret"))
	require.NoError(t, err)

	for cause, token := range map[string]string{
		"claim sub must not be a JSON number": key.sign(t, object{"sub": 42}),
		"claim iss must not be a JSON array":  key.sign(t, object{"iss": []string{"shop"}}),
		"aud claim is required":               key.sign(t, object{"aud": nil, "client_id": "seckill"}),
		"exp claim is required":               key.sign(t, object{"exp": nil}),
		"invalid audience":                    key.sign(t, object{"aud": "another"}),
		"invalid issuer":                      key.sign(t, object{"iss": "another"}),
		"expired":                             key.sign(t, object{"exp": time.Now().Add(-clockLeeway - time.Second).Unix()}),
		"not valid yet":                       key.sign(t, object{"nbf": time.Now().Add(time.Hour).Unix()}),
		"could not parse NumericData":         key.sign(t, object{"exp": "tomorrow"}),
		"signature does not match":            newSigner(t, key.id).sign(t, nil),
		"key that the issuer publishes":       newSigner(t, "unknown").sign(t, nil),
		"algorithm must be one of":            symmetric,
		"malformed":                           "a.b.c",
	} {
		err := p.check(t, token)
		assert.Equal(t, reason.Unauthenticated, reason.Of(err), cause)
		assert.ErrorContains(t, err, cause)
	}
}
