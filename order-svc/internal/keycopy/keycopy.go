// Package keycopy stores voucher-svc's keys in the order database, from which a replica can start while voucher-svc is down.
package keycopy

import (
	"context"
	"sync/atomic"

	"github.com/seckill/seckill/internal/apikey"
)

// Store is the copy.
type Store interface {
	KeyVersion(ctx context.Context) (int64, error)
	SaveKeys(ctx context.Context, keys []apikey.Key) error
}

// Copier keeps the copy up with a Ring.
type Copier struct {
	Ring   *apikey.Ring
	Source apikey.Changes
	Store  Store

	copied atomic.Int64
}

// IsBehind asks no database.
func (c *Copier) IsBehind() bool { return c.copied.Load() < c.Ring.Version() }

// Copy is the job's pass.
func (c *Copier) Copy(ctx context.Context) (more bool, err error) {
	wanted := c.Ring.Version()
	stored, err := c.Store.KeyVersion(ctx)
	if err != nil {
		return false, err
	}
	keys, err := c.Source(ctx, stored, true)
	if err != nil {
		return false, err
	}
	if len(keys) == 0 {
		c.copied.Store(wanted)
		return false, nil
	}
	return true, c.Store.SaveKeys(ctx, keys)
}
