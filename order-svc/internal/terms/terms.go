// Package terms keeps a copy of what each order was sold as, so that a till needs no voucher-svc.
package terms

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/seckill/seckill/internal/mysqldb"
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

// Found holds terms by their key.
type Found map[order.TermsKey]*order.Terms

// Book has the terms of every order.
type Book struct {
	pools        mysqldb.Pools
	source       Source
	cache        *lru.Cache[order.TermsKey, *order.Terms]
	latestWindow together.Read[order.TermsKey, order.Window]
}

// New returns a Book.
func New(pools mysqldb.Pools, source Source) *Book {
	cache, _ := lru.New[order.TermsKey, *order.Terms](cachedTerms) // fails only for a size below 1
	b := &Book{pools: pools, source: source, cache: cache}
	b.latestWindow = together.Identical("window", b.renewWindow)
	return b
}

// Keep implements order.TermsKeeper. The units are taken, so it is too late for any refusal.
func (b *Book) Keep(ctx context.Context, entries []order.Entry) error {
	_, missing, err := b.lookUp(ctx, b.pools.Sale, entries)
	if err == nil {
		err = b.fetch(ctx, keepTimeout, missing, Found{})
	}
	if err != nil && reason.Of(err) != reason.Unavailable && reason.Of(err) != reason.Internal {
		return reason.Outage("the voucher's terms", err)
	}
	return err
}

// Of returns the entries' terms. While voucher-svc is down, it does without those that are yet to be backfilled.
func (b *Book) Of(ctx context.Context, entries ...order.Entry) (Found, error) {
	found, missing, err := b.lookUp(ctx, b.pools.Reads, entries)
	if err == nil {
		_ = b.fetch(ctx, patience, missing, found)
	}
	return found, err
}

func (b *Book) lookUp(ctx context.Context, pool *mysqldb.Pool, entries []order.Entry) (found Found, missing []order.TermsKey, err error) {
	found = Found{}
	for _, e := range entries {
		if _, seen := found[e.TermsKey()]; !seen {
			found[e.TermsKey()], _ = b.cache.Get(e.TermsKey())
		}
	}
	if missing = found.missing(); len(missing) > 0 {
		err = b.load(ctx, pool, missing, found)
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

func (b *Book) load(ctx context.Context, pool *mysqldb.Pool, keys []order.TermsKey, into Found) error {
	stored, err := selectTerms(ctx, pool, keys)
	for _, terms := range stored {
		b.remember(terms, into)
	}
	return err
}

func (b *Book) fetch(ctx context.Context, timeout time.Duration, keys []order.TermsKey, into Found) error {
	if len(keys) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, key := range keys {
		terms, err := b.source.Terms(ctx, key)
		if err == nil {
			err = saveTerms(ctx, b.pools.Sale, terms)
		}
		if err != nil {
			return err
		}
		b.remember(terms, into)
	}
	return nil
}

func (b *Book) remember(terms order.Terms, into Found) {
	into[terms.TermsKey] = &terms
	b.cache.Add(terms.TermsKey, &terms)
}
