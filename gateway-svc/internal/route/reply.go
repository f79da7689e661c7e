package route

import (
	"net/http"
	"strconv"
)

// Caching is a value of Cache-Control.
type Caching string

// Who may keep a reply.
const (
	NoStore Caching = "no-store"
	// OneSecond lets a CDN take a crowd of visitors, and keeps their stock a second old at most.
	// It is only for an address whose reply is the same whoever asks, since a cache may ignore Vary.
	OneSecond Caching = "public, max-age=1"
)

// WriteJSON sends a whole reply.
func WriteJSON(w http.ResponseWriter, status int, caching Caching, body []byte) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", string(caching))
	w.WriteHeader(status)
	_, _ = w.Write(body) // if the client has gone, there is nobody to tell
}
