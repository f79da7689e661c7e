package pages

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seckill/seckill/gateway-svc/internal/route"
)

//go:embed web
var web embed.FS

const forever route.Caching = "public, max-age=31536000, immutable"

// contentTypes does not ask the machine, whose table may call a script plain text.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8",
	".svg": "image/svg+xml",
}

var refusesGzip = regexp.MustCompile(`gzip\s*;\s*q=0(\.0*)?\s*(,|$)`)

// assets are the scripts, styles and icons. Their path has a digest of them all, so that a crowd fetches each once.
type assets struct {
	version string
	files   map[string]file // by path under web/
}

func loadAssets(on []Page) (assets, error) {
	names, err := fs.Glob(web, "web/*/*")
	if err != nil {
		return assets{}, err
	}
	var served []string
	for _, page := range on {
		for _, doc := range documents[page] {
			served = append(served, doc.dirs...)
		}
	}
	files, digest := map[string]file{}, sha256.New()
	for _, name := range names {
		content, err := web.ReadFile(name)
		if err != nil {
			return assets{}, err
		}
		fmt.Fprintln(digest, name, sha256.Sum256(content))
		if slices.Contains(served, path.Base(path.Dir(name))) {
			files[strings.TrimPrefix(name, "web/")] = newFile(name, content)
		}
	}
	return assets{fmt.Sprintf("%.6x", digest.Sum(nil)), files}, nil
}

// list names the files of one kind, directory by directory.
// A browser would otherwise find scripts one import at a time.
func (a assets) list(dirs []string, extension string) []string {
	var names []string
	all := slices.Sorted(maps.Keys(a.files))
	for _, dir := range dirs {
		for _, name := range all {
			if path.Dir(name) == dir && path.Ext(name) == extension {
				names = append(names, name)
			}
		}
	}
	return names
}

func (a assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch f, found := a.files[r.PathValue("name")]; {
	case !found:
		http.NotFound(w, r)
	case r.PathValue("version") == a.version:
		f.send(w, r, forever)
	default: // during a rollout, another release's page asks; no cache may keep this under that name
		f.send(w, r, route.NoStore)
	}
}

// file is compressed once, at the start.
type file struct {
	contentType    string
	plain, gzipped []byte
}

func newFile(name string, content []byte) file {
	var gzipped bytes.Buffer
	compressor := gzip.NewWriter(&gzipped)
	_, _ = compressor.Write(content) // into memory
	_ = compressor.Close()
	return file{contentTypes[path.Ext(name)], content, gzipped.Bytes()}
}

func (f file) send(w http.ResponseWriter, r *http.Request, caching route.Caching) {
	header, body := w.Header(), f.plain
	if accepted := r.Header.Get("Accept-Encoding"); strings.Contains(accepted, "gzip") &&
		!refusesGzip.MatchString(accepted) {
		header.Set("Content-Encoding", "gzip")
		body = f.gzipped
	}
	header.Add("Vary", "Accept-Encoding")
	header.Set("Content-Type", f.contentType)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Cache-Control", string(caching))
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(body) // if the client has gone, there is nobody to tell
}
