package store

import (
	"context"

	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
)

// KeyChanges is an apikey.Changes on the copy.
func (s *Store) KeyChanges(ctx context.Context, after int64, _ bool) ([]apikey.Key, error) {
	return apikey.ReadChanges(ctx, s.pools.Background, after)
}

// KeyVersion returns how far the copy has come.
func (s *Store) KeyVersion(ctx context.Context) (int64, error) {
	return mysqldb.QueryOne(ctx, s.pools.Background, nil, mysqldb.Column[int64], "SELECT COALESCE(MAX(version), 0) FROM api_keys")
}

// SaveKeys adds to the copy. A late call cannot bring a revoked key back.
func (s *Store) SaveKeys(ctx context.Context, keys []apikey.Key) error {
	rows := xslices.Map(keys, func(k apikey.Key) mysqldb.Row {
		return mysqldb.Row{
			k.ID, k.Digest[:], k.Name, int32(k.Role), k.ShopID, optionalTime(k.ExpireTime), optionalTime(k.RevokeTime), k.Version,
		}
	})
	_, err := mysqldb.InsertRows(ctx, s.pools.Background, "api_keys ("+apikey.Columns+")", rows,
		"revoke_time = COALESCE(revoke_time, VALUES(revoke_time)), version = GREATEST(version, VALUES(version))")
	return err
}
