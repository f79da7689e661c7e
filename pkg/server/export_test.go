package server

import (
	"testing"
	"time"
)

// SetHandshakeTimeout holds until the test ends. The test must not be parallel.
func SetHandshakeTimeout(t *testing.T, timeout time.Duration) {
	usual := handshakeTimeout
	handshakeTimeout = timeout
	t.Cleanup(func() { handshakeTimeout = usual })
}
