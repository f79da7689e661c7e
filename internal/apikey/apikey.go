// Package apikey has the keys that are made while the services run.
package apikey

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Prefix begins each secret, so that scanners can find one that has leaked.
const Prefix = "seckill_key_"

// PageSize is the most changes that one reading returns.
const PageSize = 5000

// Digest is all that is stored of a secret.
type Digest [sha256.Size]byte

// NewSecret has 130 random bits, so its digest needs no salt.
func NewSecret() string { return Prefix + rand.Text() }

// DigestOf returns a secret's digest.
func DigestOf(secret string) Digest { return sha256.Sum256([]byte(secret)) }

// Scan implements sql.Scanner.
func (d *Digest) Scan(column any) error {
	stored, _ := column.([]byte)
	copy(d[:], stored)
	return nil
}

// Key is one key, without its secret.
type Key struct {
	ID     int64
	Digest Digest
	Name   string
	Role   voucherv1.KeyRole
	// ShopID is 0 for the whole installation.
	ShopID                 int64
	ExpireTime, RevokeTime time.Time
	// Version is that of all keys together, at this one's last change.
	Version int64
}

// Changes returns a page of the keys that were made or revoked after a version, by version.
// Unless fresh is set, it may lack those of the last second.
type Changes func(ctx context.Context, after int64, fresh bool) ([]Key, error)

// Columns are a Key's in either database.
const Columns = "id, digest, name, role, shop_id, expire_time, revoke_time, version"

// Fields returns the destinations for Columns.
func Fields(k *Key) []any {
	return []any{
		&k.ID, &k.Digest, &k.Name, &k.Role, &k.ShopID,
		(*mysqldb.OptionalTime)(&k.ExpireTime), (*mysqldb.OptionalTime)(&k.RevokeTime), &k.Version,
	}
}

// ReadChanges reads a page of Changes from either database.
func ReadChanges(ctx context.Context, session mysqldb.Session, after int64) ([]Key, error) {
	return mysqldb.Query(ctx, session, Fields,
		"SELECT "+Columns+" FROM api_keys FORCE INDEX (by_version) WHERE version > ? ORDER BY version LIMIT ?", after, PageSize)
}
