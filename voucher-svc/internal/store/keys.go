package store

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// maxShopKeys is how many a shop can have had before its own admins make no more. Every replica keeps each in memory.
const maxShopKeys = 10_000

// Key is a key with its history.
type Key struct {
	apikey.Key
	Creator    string
	CreateTime time.Time
}

const keyColumns = apikey.Columns + ", creator, create_time"

func keyFields(k *Key) []any { return append(apikey.Fields(&k.Key), &k.Creator, &k.CreateTime) }

func selectKey(ctx context.Context, session mysqldb.Session, missing error, condition string, args ...any) (Key, error) {
	return mysqldb.QueryOne(ctx, session, missing, keyFields, "SELECT "+keyColumns+" FROM api_keys WHERE "+condition, args...)
}

// NoSuchKey is the refusal of an unknown id.
func NoSuchKey(id int64) error { return reason.NotFound.Errorf("there is no key %d", id) }

// changeKeys commits work, which may give one key this version.
func (s *Store) changeKeys(ctx context.Context, work func(tx mysqldb.Session, version int64) error) error {
	return mysqldb.Transact(ctx, s.saleWaits, func(tx mysqldb.Session) error {
		now := time.Now().UnixMicro()
		_, err := mysqldb.Exec(ctx, tx,
			"INSERT INTO key_version (singleton, version) VALUES (1, ?) ON DUPLICATE KEY UPDATE version = GREATEST(version + 1, ?)",
			now, now)
		if err != nil {
			return err
		}
		version, err := mysqldb.QueryOne(ctx, tx, nil, mysqldb.Column[int64], "SELECT version FROM key_version WHERE singleton = 1")
		if err != nil {
			return err
		}
		return work(tx, version)
	})
}

// CreateKey stores a key. If the request has made one before, it returns that one, whose digest is another.
func (s *Store) CreateKey(ctx context.Context, wanted Key, r voucher.Request) (stored Key, err error) {
	err = s.changeKeys(ctx, func(tx mysqldb.Session, version int64) error {
		stored, err = selectKey(ctx, tx, nil, "request_id = ? AND request_shop_id = ?", r.ID, r.ShopID)
		if err != nil || stored.ID != 0 {
			return err
		}
		if !wanted.ExpireTime.IsZero() && wanted.ExpireTime.Before(time.Now()) {
			return reason.Invalid("expire_time", "has passed")
		}
		if r.ShopID != 0 {
			count, err := keysOf(r.ShopID).Count(ctx, tx, maxShopKeys)
			if err == nil && count == maxShopKeys {
				err = reason.TooManyKeys.Errorf("this shop has had %d keys; ask the operator for another", maxShopKeys)
			}
			if err != nil {
				return err
			}
		}
		_, err = mysqldb.Exec(ctx, tx, `INSERT INTO api_keys
			(digest, name, role, shop_id, request_id, request_shop_id, creator, create_time, expire_time, version)
			VALUES (?, ?, ?, ?, ?, ?, ?, NOW(6), ?, ?)`, wanted.Digest[:], wanted.Name, int32(wanted.Role), wanted.ShopID,
			sql.NullString{String: r.ID, Valid: r.ID != ""}, r.ShopID, wanted.Creator, mysqldb.OptionalTime(wanted.ExpireTime), version)
		if err == nil {
			stored, err = selectKey(ctx, tx, nil, "version = ?", version)
		}
		return err
	})
	return stored, err
}

// RevokeKey keeps the time of the first revocation.
func (s *Store) RevokeKey(ctx context.Context, id int64) (revoked Key, err error) {
	err = s.changeKeys(ctx, func(tx mysqldb.Session, version int64) error {
		_, err := mysqldb.Exec(ctx, tx,
			"UPDATE api_keys SET revoke_time = NOW(6), version = ? WHERE id = ? AND revoke_time IS NULL", version, id)
		if err == nil {
			revoked, err = selectKey(ctx, tx, NoSuchKey(id), "id = ?", id)
		}
		return err
	})
	return revoked, err
}

// Key returns one key.
func (s *Store) Key(ctx context.Context, id int64) (Key, error) {
	return selectKey(ctx, s.pools.Reads, NoSuchKey(id), "id = ?", id)
}

// keysOf takes shop 0 for all.
func keysOf(shopID int64) mysqldb.Range {
	if shopID == 0 {
		return mysqldb.Range{Table: "api_keys", Index: "PRIMARY"}
	}
	return mysqldb.Range{Table: "api_keys", Index: "by_shop", Where: mysqldb.Cond("shop_id = ?", shopID)}
}

// Keys returns up to limit, newest first, from before an id or 0.
func (s *Store) Keys(ctx context.Context, shopID, beforeID int64, limit int) ([]Key, error) {
	walk := mysqldb.Walk[Key]{Range: keysOf(shopID), Key: []string{"id"}, Descending: true, Columns: keyColumns, Fields: keyFields}
	return walk.Page(ctx, s.pools.Reads, mysqldb.Place{cmp.Or(beforeID, math.MaxInt64)}, limit)
}

// KeyChanges is an apikey.Changes. No reader may delay a revocation.
func (s *Store) KeyChanges(ctx context.Context, after int64, _ bool) ([]apikey.Key, error) {
	return apikey.ReadChanges(ctx, s.pools.Background, after)
}
