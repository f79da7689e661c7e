package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/MicahParks/jwkset"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/xtime"
)

const (
	fetchTimeout   = 5 * time.Second
	fetchInterval  = 5 * time.Minute
	maxKeySetBytes = 1 << 20
	maxKeyWaiters  = 1000 // anyone can make up a token that waits
)

// keySet follows the keys that an identity provider publishes.
type keySet struct {
	ctx  context.Context // no caller's, because callers share a fetch
	url  string
	keys *jwkset.MemoryJWKSet
	// asOf is when the latest successful fetch began.
	asOf atomic.Pointer[time.Time]

	fetches singleflight.Group
	pace    *rate.Limiter
	waiters *semaphore.Weighted
}

// followKeySet fetches the keys now, and then regularly until ctx ends. A provider that is down is no error.
func followKeySet(ctx context.Context, url string) *keySet {
	s := &keySet{
		ctx: ctx, url: url, keys: jwkset.NewMemoryStorage(),
		pace: rate.NewLimiter(rate.Every(time.Second), 1), waiters: semaphore.NewWeighted(maxKeyWaiters),
	}
	s.asOf.Store(new(time.Time))
	<-s.refresh()
	go func() {
		for xtime.Sleep(ctx, fetchInterval) {
			<-s.refresh()
		}
	}()
	return s
}

// covers reports whether every key that was published at that moment has been seen.
func (s *keySet) covers(moment time.Time) bool { return s.asOf.Load().After(moment) }

// awaitRefresh waits for the fetch in progress, or for a new one.
func (s *keySet) awaitRefresh(ctx context.Context) error {
	if !s.waiters.TryAcquire(1) {
		return fmt.Errorf("%d tokens are waiting for it already", maxKeyWaiters)
	}
	defer s.waiters.Release(1)
	select {
	case fetched := <-s.refresh():
		return fetched.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *keySet) refresh() <-chan singleflight.Result {
	return s.fetches.DoChan("", func() (any, error) {
		if err := s.pace.Wait(s.ctx); err != nil {
			return nil, err
		}
		began := time.Now()
		if err := s.fetch(); err != nil {
			slog.Warn("could not fetch the keys at --jwt-jwks-url", "error", err)
			return nil, err
		}
		s.asOf.Store(&began)
		return nil, nil
	})
}

func (s *keySet) fetch() error {
	ctx, cancel := context.WithTimeout(s.ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url, nil)
	if err != nil {
		return err
	}
	request.Close = true // over HTTP/2, a connection that had fallen silent would be used for every later fetch
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the provider answered with HTTP status %d", response.StatusCode)
	}
	var published struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(io.LimitReader(response.Body, maxKeySetBytes)).Decode(&published); err != nil {
		return fmt.Errorf("the answer is not a JSON key set of at most %d bytes: %w", maxKeySetBytes, err)
	}
	if published.Keys == nil {
		return errors.New(`the answer has no "keys", so it is not a key set`)
	}
	return s.replace(published.Keys)
}

// replace skips a key that it cannot read, as RFC 7517 asks, so that the others still work.
func (s *keySet) replace(published []json.RawMessage) error {
	var keys []jwkset.JWK
	problems := []error{errors.New("the answer holds no usable key")}
	for _, raw := range published {
		if key, err := readKey(raw); err != nil {
			problems = append(problems, err)
		} else {
			keys = append(keys, key)
		}
	}
	if err := s.keys.KeyReplaceAll(s.ctx, keys); err != nil || len(keys) > 0 {
		return err
	}
	return errors.Join(problems...)
}

// readKey ignores certificates and thumbprints. No signature depends on them, and providers get them wrong.
func readKey(raw json.RawMessage) (jwkset.JWK, error) {
	var key jwkset.JWKMarshal
	if err := json.Unmarshal(raw, &key); err != nil {
		return jwkset.JWK{}, err
	}
	key.X5C = nil
	return jwkset.NewJWKFromMarshal(key, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{SkipAll: true})
}
