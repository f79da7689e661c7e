package webhook

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/webhooksecret"
)

func TestOnlyAFreshRequestWithTheSecretIsPrinted(t *testing.T) {
	const body = `{"data": {"type": "ORDER_EVENT_TYPE_PAID", "a_later_field": 1}}`
	secret := webhooksecret.New()
	verifier, err := webhooksecret.Parse(secret)
	require.NoError(t, err)
	for _, c := range []struct {
		secret string
		age    time.Duration
		want   int
	}{{secret, 0, http.StatusOK}, {secret, time.Hour, http.StatusBadRequest}, {webhooksecret.New(), 0, http.StatusBadRequest}} {
		signer, err := webhooksecret.Parse(c.secret)
		require.NoError(t, err)
		sent := time.Now().Add(-c.age)
		signature, err := signer.Sign("1-2", sent, []byte(body))
		require.NoError(t, err)
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
		request.Header = http.Header{
			"Webhook-Id": {"1-2"}, "Webhook-Timestamp": {strconv.FormatInt(sent.Unix(), 10)}, "Webhook-Signature": {signature},
		}
		var printed strings.Builder
		response := httptest.NewRecorder()

		(&receiver{verifier: verifier, out: output.Printer{Writer: &printed}}).ServeHTTP(response, request)

		assert.Equal(t, c.want, response.Code)
		assert.Equal(t, c.want == http.StatusOK, strings.Contains(printed.String(), "PAID"))
	}
}
