package api

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"time"
	"unicode"

	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/store"
)

const maxKeyName = 60

// CreateKey makes a key.
func (s *Server) CreateKey(ctx context.Context, request *voucherv1.CreateKeyRequest) (*voucherv1.CreateKeyResponse, error) {
	caller, secret := auth.FromContext(ctx), apikey.NewSecret()
	wanted := apikey.Key{
		Digest: apikey.DigestOf(secret), Name: strings.TrimSpace(request.GetName()), Role: request.GetRole(), ShopID: request.GetShopId(),
		ExpireTime: cmp.Or(wire.Time(request.GetExpireTime()), caller.ExpireTime).Truncate(time.Microsecond),
	}
	if err := cmp.Or(
		check.Text("name", wanted.Name, maxKeyName),
		wire.RequireEnum("role", wanted.Role),
		check.OptionalID("shop_id", wanted.ShopID),
		wire.CheckTime("expire_time", request.GetExpireTime()),
		check.OptionalKey("request_id", request.GetRequestId()),
		checkKey(wanted, caller),
	); err != nil {
		return nil, err
	}
	k, err := s.store.CreateKey(ctx, store.Key{Key: wanted, Creator: caller.KeyName}, requestOf(ctx, request.GetRequestId()))
	switch {
	case err != nil:
		return nil, err
	case k.Digest == wanted.Digest:
		logKey(ctx, "key created", k)
		return &voucherv1.CreateKeyResponse{Key: keyToProto(k), Secret: secret}, nil
	case k.Name != wanted.Name || k.Role != wanted.Role || k.ShopID != wanted.ShopID || !k.ExpireTime.Equal(wanted.ExpireTime):
		return nil, reason.RequestIDReused.Errorf("request_id %q made key %d from other values; use a new one",
			request.GetRequestId(), k.ID)
	}
	return &voucherv1.CreateKeyResponse{Key: keyToProto(k)}, nil
}

func checkKey(k apikey.Key, creator auth.Caller) error {
	switch {
	case k.Name == "" || strings.ContainsFunc(k.Name, unicode.IsControl):
		return reason.Invalid("name", "is required, and must be one line")
	case strings.Contains(k.Name, apikey.Prefix):
		return reason.Invalid("name", "must not hold a secret, since events and logs show it")
	case k.Role == voucherv1.KeyRole_KEY_ROLE_TILL && k.ShopID == 0:
		return reason.Invalid("shop_id", "is required for a till")
	case k.Role == voucherv1.KeyRole_KEY_ROLE_BACKEND && k.ShopID != 0:
		return reason.Invalid("role", "cannot be backend for one shop: a backend key acts for every shop")
	case !creator.ExpireTime.IsZero() && k.ExpireTime.After(creator.ExpireTime):
		return reason.Invalid("expire_time", "must not be after %s, when this key itself expires",
			creator.ExpireTime.UTC().Format(time.RFC3339))
	}
	return nil
}

// ListKeys returns one page, newest first.
func (s *Server) ListKeys(ctx context.Context, request *voucherv1.ListKeysRequest) (*voucherv1.ListKeysResponse, error) {
	size, sizeErr := page.Size(request.GetPageSize())
	beforeID, tokenErr := page.Parse[int64](request.GetPageToken())
	if err := cmp.Or(sizeErr, tokenErr, check.OptionalID("shop_id", request.GetShopId())); err != nil {
		return nil, err
	}
	keys, err := s.store.Keys(ctx, request.GetShopId(), beforeID, size+1)
	response := &voucherv1.ListKeysResponse{Keys: xslices.Map(keys[:min(size, len(keys))], keyToProto)}
	if len(keys) > size {
		response.NextPageToken = page.Token(keys[size-1].ID)
	}
	return response, err
}

// RevokeKey ends a key.
func (s *Server) RevokeKey(ctx context.Context, request *voucherv1.RevokeKeyRequest) (*voucherv1.RevokeKeyResponse, error) {
	if err := check.ID("key_id", request.GetKeyId()); err != nil {
		return nil, err
	}
	k, err := s.store.RevokeKey(ctx, request.GetKeyId())
	if err != nil {
		return nil, err
	}
	logKey(ctx, "key revoked", k)
	_ = s.keys.Load(ctx, s.store.KeyChanges) // the others follow within a second, as this one would
	return &voucherv1.RevokeKeyResponse{Key: keyToProto(k)}, nil
}

// ListKeyChanges costs the database nothing while no key changes.
func (s *Server) ListKeyChanges(ctx context.Context, request *voucherv1.ListKeyChangesRequest) (*voucherv1.ListKeyChangesResponse, error) {
	if !request.GetFresh() && request.GetAfterVersion() >= s.keys.Version() {
		return &voucherv1.ListKeyChangesResponse{}, nil
	}
	keys, err := s.store.KeyChanges(ctx, request.GetAfterVersion(), true)
	return &voucherv1.ListKeyChangesResponse{Changes: xslices.Map(keys, func(k apikey.Key) *voucherv1.KeyChange {
		return &voucherv1.KeyChange{Key: keyToProto(store.Key{Key: k}), Digest: k.Digest[:], Version: k.Version}
	})}, err
}

func keyToProto(k store.Key) *voucherv1.Key {
	return &voucherv1.Key{
		Id: k.ID, Name: k.Name, Role: k.Role, ShopId: k.ShopID, Creator: k.Creator,
		CreateTime: wire.Timestamp(k.CreateTime), ExpireTime: wire.Timestamp(k.ExpireTime), RevokeTime: wire.Timestamp(k.RevokeTime),
	}
}

func logKey(ctx context.Context, message string, k store.Key) {
	slog.InfoContext(ctx, message, "by", auth.FromContext(ctx).KeyName, "key_id", k.ID, "name", k.Name, "role", k.Role, "shop_id", k.ShopID)
}
