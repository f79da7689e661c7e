package serve

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rs/cors"
	"golang.org/x/net/idna"

	"github.com/seckill/seckill/internal/xslices"
)

// Origin is a site as a browser names it, or * for all.
type Origin string

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// UnmarshalText also takes an origin as it is copied from an address bar.
func (o *Origin) UnmarshalText(text []byte) error {
	typed := strings.ToLower(strings.TrimSpace(string(text)))
	if typed == "*" {
		*o = "*"
		return nil
	}
	site, err := url.Parse(typed)
	if err != nil || site.Host == "" || strings.Contains(site.Host, "*") ||
		site.Scheme+"://"+site.Host != strings.TrimSuffix(typed, "/") {
		return fmt.Errorf(
			"%q is not an origin: give a scheme and a whole host, with no path, as in https://shop.example", text)
	}
	host, err := idna.ToASCII(site.Hostname())
	*o = Origin(site.Scheme + "://" +
		strings.TrimSuffix(strings.Replace(site.Host, site.Hostname(), host, 1), defaultPorts[site.Scheme]))
	return err
}

// allowOrigins never allows cookies: every credential is one that the page itself sends.
func allowOrigins(origins []Origin, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next
	}
	return cors.New(cors.Options{
		AllowedOrigins: xslices.Map(origins, func(o Origin) string { return string(o) }),
		AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPatch},
		AllowedHeaders: []string{
			"Authorization", "Content-Type", "Idempotency-Key", "Last-Event-ID", "Traceparent", "Tracestate",
		},
		ExposedHeaders: []string{"Retry-After"},
		MaxAge:         7200,
	}).Handler(next)
}
