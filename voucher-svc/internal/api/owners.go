package api

import (
	"context"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/seckill/seckill/pkg/server"
	"github.com/seckill/seckill/voucher-svc/internal/store"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Owners says whose the things are that a shop's key can name.
func (s *Server) Owners() server.Owners {
	ownsVoucher := func(ctx context.Context, shopID int64, id protoreflect.Value) error {
		v, err := s.reads.Do(ctx, id.Int())
		if err == nil && v.ShopID != shopID {
			return voucher.NotFound(id.Int())
		}
		return err
	}
	return server.Owners{
		"voucher_id": ownsVoucher,
		"id":         ownsVoucher,
		"key_id": func(ctx context.Context, shopID int64, id protoreflect.Value) error {
			k, err := s.store.Key(ctx, id.Int())
			if err == nil && k.ShopID != shopID {
				return store.NoSuchKey(id.Int())
			}
			return err
		},
	}
}
