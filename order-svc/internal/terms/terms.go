// Package terms keeps a copy of what each order was sold as, so that a till needs no voucher-svc.
package terms

import (
	"context"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/batch"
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
	// Terms returns those that exist, of up to 100.
	Terms(ctx context.Context, keys []order.TermsKey) ([]order.Terms, error)
	// Window reads as any reader does, off the sale's connections.
	Window(ctx context.Context, voucherID int64) (order.Window, error)
}

// Store is the copies.
type Store interface {
	// Load returns those that it has.
	Load(ctx context.Context, keys []order.TermsKey) ([]order.Terms, error)
	// Save lets a stored window only widen.
	Save(ctx context.Context, terms ...order.Terms) error
}

// Found holds terms by their key.
type Found map[order.TermsKey]*order.Terms

// Cache has the terms of every order.
type Cache struct {
	forSale, forReader Store
	source             Source
	recent             *lru.Cache[order.TermsKey, *order.Terms]
	keeping            batch.Func[order.TermsKey, *order.Terms]
	latestWindow       together.Read[order.TermsKey, order.Window]
}

// New returns a Cache. The two stores are one, by different connections.
func New(forSale, forReader Store, source Source) *Cache {
	recent, _ := lru.New[order.TermsKey, *order.Terms](cachedTerms) // fails only for a size below 1
	c := &Cache{forSale: forSale, forReader: forReader, source: source, recent: recent}
	c.latestWindow = together.Identical("window", c.renewWindow)
	c.keeping = together.Slices("terms", keepTimeout, c.keep)
	return c
}

// OrdersFor implements order.TermsKeeper. The units are taken, so it is too late for any refusal.
func (c *Cache) OrdersFor(ctx context.Context, entries []order.Entry) ([]order.Order, error) {
	found := c.remembered(entries)
	if missing := found.missing(); len(missing) > 0 {
		kept, err := c.keeping(ctx, missing)
		if err == nil && slices.Contains(kept, nil) {
			err = order.ErrNoVoucher
		}
		switch why := reason.Of(err); {
		case why == reason.Unavailable, why == reason.Internal:
			return nil, err
		case err != nil:
			return nil, reason.Outage("the voucher's terms", err)
		}
		for _, terms := range kept {
			found[terms.TermsKey] = terms
		}
	}
	return xslices.Map(entries, func(e order.Entry) order.Order { return order.New(e, found[e.TermsKey()].Price) }), nil
}

// keep stores the terms that are not stored yet. It gives nil for those that voucher-svc lacks too.
func (c *Cache) keep(ctx context.Context, keys []order.TermsKey) ([]*order.Terms, error) {
	found := Found{}
	for _, key := range keys {
		found[key] = nil
	}
	err := c.load(ctx, c.forSale, found.missing(), found)
	if err == nil {
		err = c.fetch(ctx, found.missing(), found)
	}
	return xslices.Map(keys, func(key order.TermsKey) *order.Terms { return found[key] }), err
}

// Of returns the entries' terms. While voucher-svc is down, it does without those that are yet to be backfilled.
func (c *Cache) Of(ctx context.Context, entries ...order.Entry) (Found, error) {
	found := c.remembered(entries)
	missing := found.missing()
	if len(missing) == 0 {
		return found, nil
	}
	if err := c.load(ctx, c.forReader, missing, found); err != nil {
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = c.fetch(ctx, found.missing(), found)
	return found, nil
}

// OfOne is Of for one entry.
func (c *Cache) OfOne(ctx context.Context, e order.Entry) (*order.Terms, error) {
	if terms, known := c.recent.Get(e.TermsKey()); known {
		return terms, nil
	}
	found, err := c.Of(ctx, e)
	return found[e.TermsKey()], err
}

// remembered has nil for the terms that are not in memory.
func (c *Cache) remembered(entries []order.Entry) Found {
	found := Found{}
	for _, e := range entries {
		if _, seen := found[e.TermsKey()]; !seen {
			found[e.TermsKey()], _ = c.recent.Get(e.TermsKey())
		}
	}
	return found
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

func (c *Cache) fetch(ctx context.Context, keys []order.TermsKey, into Found) error {
	for keys := range slices.Chunk(keys, protocol.MaxVersions) {
		fetched, err := c.source.Terms(ctx, keys)
		if err == nil {
			err = c.forSale.Save(ctx, fetched...)
		}
		if err != nil {
			return err
		}
		for _, terms := range fetched {
			c.remember(terms, into)
		}
	}
	return nil
}

func (c *Cache) remember(terms order.Terms, into Found) {
	into[terms.TermsKey] = &terms
	c.recent.Add(terms.TermsKey, &terms)
}
