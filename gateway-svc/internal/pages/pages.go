// Package pages serves the console, the till, the drop page and the wallet. They are the files under web/, as they are.
package pages

import (
	"bytes"
	_ "embed" // for go:embed
	"html/template"
	"net/http"
	"slices"

	"github.com/seckill/seckill/gateway-svc/internal/route"
)

// contentPolicy also has the browser refuse any text that a script would turn into markup. The blob is the QR code,
// which Chromium judges as a connection when it is drawn again.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self' blob:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed page.html
var pageHTML string

var pageTemplate = template.Must(template.New("page").Parse(pageHTML))

// document is what a browser opens.
type document struct {
	pattern string
	// dirs are the directories under web/ that it loads. The last has its main.js.
	dirs []string
}

var documents = map[Page][]document{
	Console: {{"GET /console/{$}", []string{"shared", "console"}}},
	Till:    {{"GET /till/{$}", []string{"shared", "till"}}},
	Drop: {
		{"GET /drop/{voucher}", []string{"shared", "buyer", "drop"}},
		{"GET /wallet/{$}", []string{"shared", "buyer", "wallet"}},
	},
}

// pageData fills page.html.
type pageData struct {
	Config
	Assets, Main       string
	Styles, Modules    []string
	ForBuyers, HasDrop bool
}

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
	hasDrop := slices.Contains(on, Drop)
	for _, page := range on {
		for _, doc := range documents[page] {
			var html bytes.Buffer
			if err := pageTemplate.Execute(&html, pageData{
				Config: config, Assets: "/assets/" + assets.version, Main: doc.dirs[len(doc.dirs)-1],
				Styles: assets.list(doc.dirs, ".css"), Modules: assets.list(doc.dirs, ".js"),
				ForBuyers: page == Drop, HasDrop: hasDrop,
			}); err != nil {
				return err
			}
			f := newFile("page.html", html.Bytes())
			mux.HandleFunc(doc.pattern, func(w http.ResponseWriter, r *http.Request) { f.send(w, r, route.OneSecond) })
		}
	}
	qr := route.New("pages.DrawCode", limits.MaxCalls, limits.Timeout)
	if slices.Contains(on, Console) {
		mux.Handle("POST /console/qr", drawCode(qr, redeemCode, tillLink))
	}
	if hasDrop {
		mux.Handle("POST /drop/qr", drawCode(qr, redeemCode))
		mux.HandleFunc("GET /drop/{voucher}/{$}", func(w http.ResponseWriter, r *http.Request) {
			path := r.URL.EscapedPath()
			http.Redirect(w, r, path[:len(path)-1], http.StatusFound)
		})
		// A shop's login sends a buyer back to /drop/VOUCHER_ID, and one who came from the wallet named no voucher.
		mux.Handle("GET /drop/{$}", http.RedirectHandler("/wallet/", http.StatusFound))
	}
	return nil
}
