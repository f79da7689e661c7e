package server

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
)

// Field is a request's field, such as "order_id".
type Field = protoreflect.Name

// Owners confines the keys of one shop. For each field that names a thing, it returns nil only if that is the shop's.
// Its error must be the same for another shop's thing as for one that does not exist.
type Owners map[Field]func(ctx context.Context, shopID int64, named protoreflect.Value) error

const shopField Field = "shop_id"

// confine is the one place in which a shop's key is kept to its shop. A handler sees only requests that name
// that shop's things, and whose shop_id is its own.
func (o Owners) confine(ctx context.Context, caller auth.Caller, request protoreflect.Message) error {
	fields := request.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		switch name, isSet := field.Name(), request.Has(field); {
		case name == shopField && isSet && request.Get(field).Int() != caller.ShopID:
			return reason.PermissionDenied.Errorf("this key is shop %d's, and cannot act for another", caller.ShopID)
		case name == shopField:
			request.Set(field, protoreflect.ValueOfInt64(caller.ShopID))
		case !isSet:
		case name == "already_sent":
			return reason.PermissionDenied.Errorf("a shop's key cannot say that a refund was sent; leave already_sent out")
		case o[name] != nil:
			if err := o[name](ctx, caller.ShopID, request.Get(field)); err != nil {
				return err
			}
		case field.Message() != nil && field.Message().Fields().ByName(shopField) != nil: // a voucher to create or update
			if err := o.confine(ctx, caller, request.Mutable(field).Message()); err != nil {
				return err
			}
		}
	}
	return nil
}

// confinedStream confines each request as it is read.
type confinedStream struct {
	grpc.ServerStream
	owners Owners
}

func (s confinedStream) RecvMsg(request any) error {
	if err := s.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	return s.owners.confine(s.Context(), auth.FromContext(s.Context()), request.(proto.Message).ProtoReflect())
}
