package pages

import (
	"context"
	"net/http"
	"regexp"
	"slices"

	"rsc.io/qr"

	"github.com/seckill/seckill/gateway-svc/internal/rest"
	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/pkg/reason"
)

// Only these are drawn, so that nobody gets a QR code of their own link from the shop's host.
var (
	redeemCode = regexp.MustCompile(`^[0-9A-Z]{4}(-[0-9A-Z]{4}){2}$`)
	tillLink   = regexp.MustCompile(`^https?://[\w.:\[\]-]{1,255}/till/#key=` + apikey.Prefix + `[0-9A-Z]{26}$`)
)

// drawCode answers a text of one of the shapes with its QR code as a PNG.
// The text is the body, since a URL would reach proxies' logs.
func drawCode(rt *route.Route, shapes ...*regexp.Regexp) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		failure := rt.Run(w, r, func(context.Context) error {
			code, err := route.ReadBody(w, r)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(shapes, func(shape *regexp.Regexp) bool { return shape.Match(code) }) {
				return reason.Invalid("body", "must be a redeem code as the API gives it, such as 7KQM-2XHD-9RTW")
			}
			symbol, err := qr.Encode(string(code), qr.Q)
			if err != nil {
				return err
			}
			w.Header().Set("Content-Type", "image/png")
			w.Header().Set("Cache-Control", string(route.NoStore))
			_, _ = w.Write(symbol.PNG()) // if the client has gone, there is nobody to tell
			return nil
		})
		if failure != nil {
			rest.WriteError(w, failure)
		}
	}
}
