// Package pages serves the console, the till and the drop page. They are the files under web/, as they are.
package pages

import (
	"bytes"
	_ "embed" // for go:embed
	"html/template"
	"net/http"
	"slices"

	"github.com/seckill/seckill/gateway-svc/internal/route"
)

// contentPolicy also has the browser refuse any text that a script would turn into markup. The blob is the QR code.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed page.html
var pageHTML string

var (
	pageTemplate = template.Must(template.New("page").Parse(pageHTML))
	patterns     = map[Page]string{Console: "GET /console/{$}", Till: "GET /till/{$}", Drop: "GET /drop/{voucher}"}
)

// Register adds to mux the pages that are switched on.
func Register(mux *http.ServeMux, config Config, limits route.Limits) error {
	if err := config.check(); err != nil || len(config.Pages) == 0 {
		return err
	}
	on := slices.Compact(slices.Sorted(slices.Values(config.Pages)))
	assets, err := loadAssets(on)
	if err != nil {
		return err
	}
	mux.Handle("GET /assets/{version}/{name...}", assets)
	for _, page := range on {
		var html bytes.Buffer
		if err := pageTemplate.Execute(&html, map[string]any{
			"Page": page, "Assets": "/assets/" + assets.version, "Modules": assets.modulesOf(page),
			"IsDrop": page == Drop, "HasDrop": slices.Contains(on, Drop), "Config": config,
		}); err != nil {
			return err
		}
		document := newFile("page.html", html.Bytes())
		mux.HandleFunc(patterns[page], func(w http.ResponseWriter, r *http.Request) { document.send(w, r, route.Briefly) })
	}
	if slices.Contains(on, Drop) {
		mux.Handle("POST /drop/qr", drawCode(route.New("pages.DrawCode", limits.MaxCalls, limits.Timeout)))
		mux.HandleFunc("GET /drop/{voucher}/{$}", func(w http.ResponseWriter, r *http.Request) {
			path := r.URL.EscapedPath()
			http.Redirect(w, r, path[:len(path)-1], http.StatusFound)
		})
	}
	return nil
}
