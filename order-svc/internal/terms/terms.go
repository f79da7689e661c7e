// Package terms keeps a copy of what each order was sold as, so that a till needs no voucher-svc.
package terms

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	cachedTerms = 4096 // each takes up to 17 KiB
	keepTimeout = 3 * time.Second
	// patience is how long a call waits for voucher-svc, if it can do without.
	patience = 500 * time.Millisecond
)

// Source is voucher-svc.
type Source interface {
	Terms(ctx context.Context, key order.TermsKey) (order.Terms, error)
	// Window reads as any reader does, off the sale's connections.
	Window(ctx context.Context, voucherID int64) (order.Window, error)
}

// Store is the copies.
type Store interface {
	// Load returns those that it has.
	Load(ctx context.Context, keys []order.TermsKey) ([]order.Terms, error)
	// Save lets a stored window only widen.
	Save(ctx context.Context, terms order.Terms) error
}

// Found holds terms by their key.
type Found map[order.TermsKey]*order.Terms

// Cache has the terms of every order.
type Cache struct {
	forSale, forReader Store
	source             Source
	recent             *lru.Cache[order.TermsKey, *order.Terms]
	latestWindow       together.Read[order.TermsKey, order.Window]
}

// New returns a Cache. The two stores are one, by different connections.
func New(forSale, forReader Store, source Source) *Cache {
	recent, _ := lru.New[order.TermsKey, *order.Terms](cachedTerms) // fails only for a size below 1
	c := &Cache{forSale: forSale, forReader: forReader, source: source, recent: recent}
	c.latestWindow = together.Identical("window", c.renewWindow)
	return c
}

// Keep implements order.TermsKeeper. The units are taken, so it is too late for any refusal.
func (c *Cache) Keep(ctx context.Context, entries []order.Entry) error {
	_, missing, err := c.lookUp(ctx, c.forSale, entries)
	if err == nil {
		err = c.fetch(ctx, keepTimeout, missing, Found{})
	}
	if err != nil && reason.Of(err) != reason.Unavailable && reason.Of(err) != reason.Internal {
		return reason.Outage("the voucher's terms", err)
	}
	return err
}

// Of returns the entries' terms. While voucher-svc is down, it does without those that are yet to be backfilled.
func (c *Cache) Of(ctx context.Context, entries ...order.Entry) (Found, error) {
	found, missing, err := c.lookUp(ctx, c.forReader, entries)
	if err == nil {
		_ = c.fetch(ctx, patience, missing, found)
	}
	return found, err
}

func (c *Cache) lookUp(
	ctx context.Context, store Store, entries []order.Entry,
) (found Found, missing []order.TermsKey, err error) {
	found = Found{}
	for _, e := range entries {
		if _, seen := found[e.TermsKey()]; !seen {
			found[e.TermsKey()], _ = c.recent.Get(e.TermsKey())
		}
	}
	missing = found.missing()
	if len(missing) > 0 {
		err = c.load(ctx, store, missing, found)
	}
	return found, found.missing(), err
}

func (f Found) missing() (keys []order.TermsKey) {
	for key, terms := range f {
		if terms == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *Cache) load(ctx context.Context, store Store, keys []order.TermsKey, into Found) error {
	stored, err := store.Load(ctx, keys)
	for _, terms := range stored {
		c.remember(terms, into)
	}
	return err
}

func (c *Cache) fetch(ctx context.Context, timeout time.Duration, keys []order.TermsKey, into Found) error {
	if len(keys) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, key := range keys {
		terms, err := c.source.Terms(ctx, key)
		if err == nil {
			err = c.forSale.Save(ctx, terms)
		}
		if err != nil {
			return err
		}
		c.remember(terms, into)
	}
	return nil
}

func (c *Cache) remember(terms order.Terms, into Found) {
	into[terms.TermsKey] = &terms
	c.recent.Add(terms.TermsKey, &terms)
}
