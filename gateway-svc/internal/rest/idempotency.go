package rest

import (
	"context"
	"net/http"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const idempotencyHeader = "Idempotency-Key"

type idempotencyKey struct{}

// withIdempotencyKey takes the header with or without the quotes that its specification asks for.
func withIdempotencyKey(ctx context.Context, header http.Header) context.Context {
	key := header.Get(idempotencyHeader)
	if len(key) >= 2 && strings.HasPrefix(key, `"`) && strings.HasSuffix(key, `"`) {
		key = key[1 : len(key)-1]
	}
	return context.WithValue(ctx, idempotencyKey{}, key)
}

// namesEarlierCall has the methods whose request_id is not their own.
var namesEarlierCall = map[string]bool{
	orderv1.OrderService_ResolveRefund_FullMethodName: true, orderv1.OrderService_UndoRedeem_FullMethodName: true,
}

// idempotent makes the key a call's request_id. A call that has none is safe to repeat as it is.
type idempotent struct{ grpc.ClientConnInterface }

func (c idempotent) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if key, _ := ctx.Value(idempotencyKey{}).(string); key != "" && !namesEarlierCall[method] {
		if err := setRequestID(request.(proto.Message).ProtoReflect(), key); err != nil {
			return err
		}
	}
	return c.ClientConnInterface.Invoke(ctx, method, request, reply, options...)
}

func setRequestID(request protoreflect.Message, key string) error {
	field := request.Descriptor().Fields().ByName("request_id")
	if field == nil {
		return nil
	}
	if request.Has(field) && request.Get(field).String() != key {
		return reason.Invalid("request_id", "differs from the header %s; send one of them", idempotencyHeader)
	}
	request.Set(field, protoreflect.ValueOfString(key))
	return check.Key(idempotencyHeader, key)
}
