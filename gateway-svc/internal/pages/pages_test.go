package pages

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/bojanz/currency"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/gateway-svc/internal/route"
)

type site struct{ *http.ServeMux }

func newSite(flags ...string) (site, error) {
	var config Config
	s := site{http.NewServeMux()}
	if _, err := kong.Must(&config).Parse(flags); err != nil {
		return s, err
	}
	return s, Register(s.ServeMux, config, route.Limits{MaxCalls: 1, Timeout: time.Minute})
}

func (s site) serve(request *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, request)
	return reply
}

func (s site) get(path string) *httptest.ResponseRecorder {
	return s.serve(httptest.NewRequest(http.MethodGet, path, nil))
}

func (s site) draw(code string) *httptest.ResponseRecorder {
	return s.serve(httptest.NewRequest(http.MethodPost, "/drop/qr", strings.NewReader(code)))
}

func assetsPath(t *testing.T) string {
	all, err := loadAssets(nil)
	require.NoError(t, err)
	return "/assets/" + all.version
}

func TestOnlyTheNamedPagesAreServed(t *testing.T) {
	for _, names := range []string{"", "console", "till", "drop", "Drop, till,drop"} {
		s, err := newSite("--pages=" + names)
		require.NoError(t, err)
		served := strings.ReplaceAll(strings.ToLower(names), "drop", "drop,wallet")
		isOn := func(page string) bool { return strings.Contains(served, page) }
		for page, path := range map[string]string{"console": "/console/", "till": "/till/", "drop": "/drop/7", "wallet": "/wallet/"} {
			assert.Equal(t, isOn(page), s.get(path).Code == http.StatusOK, "%s with %q", path, names)
			assert.Equal(t, isOn(page), s.get(assetsPath(t)+"/"+page+"/main.js").Code == http.StatusOK, "%s's script with %q", page, names)
		}
		assert.Equal(t, isOn("drop"), s.draw("7KQM-2XHD-9RTW").Code == http.StatusOK, names)
	}
}

func TestBadFlagsAreRefused(t *testing.T) {
	for flag, cause := range map[string]string{
		"--pages=admin": "not one of console, till, drop",
		"--checkout-url=javascript://x/%0aalert(1)":                     "not a whole address",
		"--checkout-url=shop.example/pay":                               "not a whole address",
		"--checkout-url=https://shop.example/{order}":                   "placeholder other than",
		"--checkout-url=https://x.example/" + strings.Repeat("a", 2048): "longer than 2048",
		"--sign-in-url=https://shop.example/{order_id}":                 "cannot have {order_id}",
	} {
		_, err := newSite(flag)
		assert.ErrorContains(t, err, cause)
	}
}

func TestHeaders(t *testing.T) {
	s, err := newSite("--pages=drop")
	require.NoError(t, err)
	policy := s.get("/drop/7").Header().Get("Content-Security-Policy")
	assert.Contains(t, policy, "default-src 'none'")
	assert.Contains(t, policy, "frame-ancestors 'none'")
	assert.NotRegexp(t, `unsafe|\*|http`, policy)

	script := assetsPath(t) + "/drop/main.js"
	assert.Contains(t, s.get(script).Header().Get("Cache-Control"), "immutable")
	assert.Equal(t, "no-store", s.get("/assets/another/drop/main.js").Header().Get("Cache-Control"))
	for accepted, encoding := range map[string]string{"": "", "br, gzip": "gzip", "gzip;q=0.5": "gzip", "gzip;q=0, br": ""} {
		request := httptest.NewRequest(http.MethodGet, script, nil)
		request.Header.Set("Accept-Encoding", accepted)
		assert.Equal(t, encoding, s.serve(request).Header().Get("Content-Encoding"), accepted)
	}
}

func TestOnlyARedeemCodeIsDrawn(t *testing.T) {
	s, err := newSite("--pages=drop")
	require.NoError(t, err)
	assert.Equal(t, "no-store", s.draw("7KQM-2XHD-9RTW").Header().Get("Cache-Control"))
	for _, text := range []string{"", "https://shop.example", "7KQM-2XHD-9RTW\nmore"} {
		assert.Equal(t, http.StatusBadRequest, s.draw(text).Code, text)
	}
}

func TestPagesAndSeckillctlAgreeOnDecimals(t *testing.T) {
	script, err := web.ReadFile("web/shared/money.js")
	require.NoError(t, err)
	inPages := map[string]string{}
	for _, row := range regexp.MustCompile(`(\d): '([A-Z ]+)'`).FindAllStringSubmatch(string(script), -1) {
		for code := range strings.FieldsSeq(row[2]) {
			inPages[code] = row[1]
		}
	}
	unusual := map[string]string{}
	for _, code := range currency.GetCurrencyCodes() {
		if digits, _ := currency.GetDigits(code); digits != 2 {
			unusual[code] = strconv.Itoa(int(digits))
		}
	}
	assert.Equal(t, unusual, inPages)
}
