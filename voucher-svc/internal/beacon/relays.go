// Package beacon holds the draws that take their public value from drand, once a relay has served their round.
package beacon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/drand"
)

const (
	fetchTimeout  = 5 * time.Second
	maxReplyBytes = 4096
)

// Config holds the flags.
type Config struct {
	URLs []string `name:"drand-urls" placeholder:"URL" help:"Relays of drand, such as https://api.drand.sh. New draws then take their public value from it."`
}

// Relays are trusted with nothing: the chain's key decides.
type Relays []*url.URL

// Relays checks the flags.
func (c Config) Relays() (relays Relays, _ error) {
	for i, typed := range c.URLs {
		relay, err := url.Parse(strings.TrimSpace(typed))
		if err != nil || relay.Host == "" || relay.Scheme != "https" && relay.Scheme != "http" {
			return nil, fmt.Errorf("--drand-urls: number %d must be an address such as https://api.drand.sh", i+1)
		}
		relays = append(relays, relay)
	}
	return relays, nil
}

// fetch asks all at once, so that a silent one delays nothing.
func (relays Relays) fetch(ctx context.Context, round drand.Round) (drand.Signature, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	type answer struct {
		signature drand.Signature
		err       error
	}
	answers := make(chan answer, len(relays))
	for _, relay := range relays {
		go func() {
			signature, err := ask(ctx, relay, round)
			if err != nil {
				err = fmt.Errorf("%s: %w", relay.Host, err)
			}
			answers <- answer{signature, err}
		}()
	}
	var failures error
	for range relays {
		a := <-answers
		if a.err == nil {
			return a.signature, nil
		}
		failures = errors.Join(failures, a.err)
	}
	return "", failures
}

func ask(ctx context.Context, relay *url.URL, round drand.Round) (drand.Signature, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, relay.JoinPath(round.Path()).String(), nil)
	if err != nil {
		return "", err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", errors.Unwrap(err) // without the URL, which may hold a token
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return "", fmt.Errorf("it answered %d", reply.StatusCode)
	}
	var served struct {
		Round     drand.Round
		Signature string
	}
	if err := json.NewDecoder(io.LimitReader(reply.Body, maxReplyBytes)).Decode(&served); err != nil {
		return "", fmt.Errorf("its answer is no round: %w", err)
	}
	if served.Round != round {
		return "", fmt.Errorf("it served round %d", served.Round)
	}
	signature, err := round.Verify(served.Signature)
	if err != nil {
		return "", fmt.Errorf("its signature %w", err)
	}
	return signature, nil
}
