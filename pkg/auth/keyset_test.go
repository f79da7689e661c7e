package auth

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/pkg/reason"
)

func TestKeysLoadAsProvidersPublishThem(t *testing.T) {
	t.Parallel()
	key := newSigner(t, "key")
	for name, keys := range map[string][]object{
		"a hex thumbprint":       {key.jwk(object{"x5t": strings.Repeat("9F", 20)})},
		"a garbled certificate":  {key.jwk(object{"x5c": []string{"-----BEGIN"}})},
		"beside an unknown type": {{"kty": "AKP", "kid": "other"}, key.jwk(nil)},
		"beside a broken key":    {{"kty": "RSA", "kid": "other", "n": 7}, key.jwk(nil)},
	} {
		assert.NoError(t, newProvider(t, keys...).check(t, key.sign(t, nil)), name)
	}
}

func TestTokensOfANewKeyAllPassAndShareFetches(t *testing.T) {
	t.Parallel()
	for name, id := range map[string]string{"with a key id": "new", "without": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, key := newProvider(t, newSigner(t, "old").jwk(nil)), newSigner(t, id)
			p.answer(withKeys(key.jwk(nil)))
			token := key.sign(t, nil)

			var callers sync.WaitGroup
			for range 20 {
				callers.Go(func() { assert.NoError(t, p.check(t, token)) })
			}
			callers.Wait()
			assert.LessOrEqual(t, p.fetches.Load(), int64(3))
		})
	}
}

func TestAFailedFetchKeepsTheKnownKeysAndRefusesNobody(t *testing.T) {
	t.Parallel()
	known, next := newSigner(t, "known"), newSigner(t, "next")
	for cause, handler := range map[string]http.HandlerFunc{
		"HTTP status 404": http.NotFound,
		`no "keys"`:       withJSON(object{"error": "try later"}),
		"1048576 bytes":   withKeys(next.jwk(object{"padding": strings.Repeat("x", maxKeySetBytes)})),
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			p := newProvider(t, known.jwk(nil))
			p.answer(handler)

			err := p.check(t, next.sign(t, nil))
			assert.Equal(t, reason.Unavailable, reason.Of(err))
			assert.ErrorContains(t, err, cause)
			assert.NoError(t, p.check(t, known.sign(t, nil)))
		})
	}
}

func TestAnEmptySetWithdrawsEveryKey(t *testing.T) {
	t.Parallel()
	key := newSigner(t, "key")
	p := newProvider(t, key.jwk(nil))
	p.answer(withKeys())

	require.Error(t, p.published.awaitRefresh(t.Context()))
	assert.ErrorContains(t, p.check(t, key.sign(t, nil)), "no usable key")
}

// waitSignal is a context that tells when its holder begins to wait.
type waitSignal struct {
	context.Context
	waiting func()
}

func (w waitSignal) Done() <-chan struct{} {
	w.waiting()
	return w.Context.Done()
}

func TestAFetchThatBeganBeforeTheCallRefusesNoToken(t *testing.T) {
	t.Parallel()
	old, next := newSigner(t, "old"), newSigner(t, "next")
	p := newProvider(t, old.jwk(nil))
	began, joined := make(chan struct{}), make(chan struct{})
	p.answer(func(w http.ResponseWriter, r *http.Request) {
		close(began)
		<-joined
		withKeys(old.jwk(nil))(w, r)
	})
	p.published.refresh()
	<-began
	p.answer(withKeys(next.jwk(nil)))

	_, err := p.verify(waitSignal{t.Context(), sync.OnceFunc(func() { close(joined) })}, next.sign(t, nil))

	assert.NoError(t, err)
}

func TestOnlySoManyTokensWaitForAFetch(t *testing.T) {
	t.Parallel()
	known := newSigner(t, "known")
	p := newProvider(t, known.jwk(nil))
	require.True(t, p.published.waiters.TryAcquire(maxKeyWaiters))

	assert.Equal(t, reason.Unavailable, reason.Of(p.check(t, newSigner(t, "unknown").sign(t, nil))))
	assert.NoError(t, p.check(t, known.sign(t, nil)))
}
