package webhook

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/webhooksecret"
)

const (
	maxEndpoints = 16
	maxURLBytes  = 2048
)

// Config holds the flags. No error quotes a URL or a secret: either may be a credential.
type Config struct {
	URLs    []string      `name:"urls" placeholder:"URL" help:"Send every event to each of these, separated by commas."`
	Secrets []string      `placeholder:"SECRET" help:"One whsec_... for each URL, separated by commas. During a rotation, two with a space between."`
	Timeout time.Duration `default:"15s" help:"How long an endpoint has to answer."`
}

// Endpoints checks the flags.
func (c Config) Endpoints() ([]*Endpoint, error) {
	if err := check.Range("--webhook-timeout", c.Timeout, 100*time.Millisecond, 30*time.Second); err != nil {
		return nil, err
	}
	secrets := c.Secrets
	if len(c.URLs) == 1 && len(secrets) > 1 { // whose they are is not in doubt
		secrets = []string{strings.Join(secrets, " ")}
	}
	switch {
	case len(c.URLs) > maxEndpoints:
		return nil, fmt.Errorf("--webhook-urls has %d URLs; the limit is %d", len(c.URLs), maxEndpoints)
	case len(c.URLs) != len(secrets):
		return nil, fmt.Errorf("--webhook-urls has %d entries and --webhook-secrets has %d; "+
			"give one for each URL, and write a comma in a URL as %%2C", len(c.URLs), len(secrets))
	}
	var endpoints []*Endpoint
	for i, text := range c.URLs {
		address, err := parseURL(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--webhook-urls[%d] %w", i, err)
		}
		signers, err := parseSecrets(strings.Fields(secrets[i]))
		if err != nil {
			return nil, fmt.Errorf("--webhook-secrets[%d] %w", i, err)
		}
		digest := sha256.Sum256([]byte(address.String()))
		id := ID(hex.EncodeToString(digest[:6]))
		if first := slices.IndexFunc(endpoints, func(e *Endpoint) bool { return e.ID == id }); first >= 0 {
			return nil, fmt.Errorf("--webhook-urls[%d] repeats --webhook-urls[%d]", i, first)
		}
		endpoints = append(endpoints, newEndpoint(id, address, signers, c.Timeout))
	}
	return endpoints, nil
}

func parseURL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	switch {
	case len(text) > maxURLBytes:
		return nil, fmt.Errorf("is %d bytes long; the limit is %d", len(text), maxURLBytes)
	case strings.ContainsFunc(text, unicode.IsSpace):
		return nil, errors.New("holds white space; separate URLs with commas, and write a space as %20")
	case !strings.HasPrefix(strings.ToLower(text), "http://") && !strings.HasPrefix(strings.ToLower(text), "https://"):
		return nil, errors.New("must begin with https:// or http://")
	case err != nil:
		return nil, errors.New("is not a valid URL; check its host, its port and its % escapes")
	case address.Hostname() == "":
		return nil, errors.New("has no host")
	}
	if port, err := strconv.ParseUint(address.Port(), 10, 16); address.Port() != "" && (err != nil || port == 0) {
		return nil, errors.New("has a port that is not from 1 to 65535")
	}
	return address, nil
}

func parseSecrets(secrets []string) (signers []*standard.Webhook, err error) {
	if len(secrets) < 1 || len(secrets) > 2 {
		return nil, fmt.Errorf("has %d secrets; give one, or two during a rotation", len(secrets))
	}
	for _, secret := range secrets {
		signer, err := webhooksecret.Parse(secret)
		if err != nil {
			return nil, err
		}
		signers = append(signers, signer)
	}
	return signers, nil
}
