// Package webhooksecret makes and reads the secrets of Standard Webhooks.
package webhooksecret

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	prefix             = "whsec_"
	minBytes, maxBytes = 24, 64
)

// New returns a random secret.
func New() string {
	key := make([]byte, 32)
	rand.Read(key)
	return prefix + base64.StdEncoding.EncodeToString(key)
}

// Parse holds a secret to the specification, which its library does not. The error reads on from a flag's name.
func Parse(secret string) (*standard.Webhook, error) {
	encoded, prefixed := strings.CutPrefix(strings.TrimSpace(secret), prefix)
	key, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case !prefixed:
		return nil, errors.New("must begin with " + prefix)
	case err != nil:
		return nil, errors.New("is not standard base64 after " + prefix + "; it may have lost a final =")
	case len(key) < minBytes || len(key) > maxBytes:
		return nil, fmt.Errorf("holds %d bytes; it must hold from %d to %d", len(key), minBytes, maxBytes)
	}
	return standard.NewWebhookRaw(key)
}
