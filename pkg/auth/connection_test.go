package auth

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoFetchOfTheKeysDependsOnAnEarlierConnection(t *testing.T) {
	t.Parallel()
	p, peers := newProvider(t, newSigner(t, "first").jwk(nil)), make(chan string, 10)
	for _, key := range []signer{newSigner(t, "second"), newSigner(t, "third")} {
		p.answer(func(w http.ResponseWriter, r *http.Request) {
			peers <- r.RemoteAddr
			withKeys(key.jwk(nil))(w, r)
		})
		require.NoError(t, p.check(t, key.sign(t, nil)))
	}
	first, second := <-peers, <-peers
	assert.NotEqual(t, first, second)
}
