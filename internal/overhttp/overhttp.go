// Package overhttp sends a buyer's gRPC calls through the gateway, so that the benchmark and the fault suite can
// drive either way in.
package overhttp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	gatewayv1 "github.com/seckill/seckill/proto/seckill/gateway/v1"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// routes follow the path of the request's order or, if it names none, of its voucher.
var routes = map[string]struct{ method, path string }{
	orderv1.OrderService_PlaceOrder_FullMethodName:       {http.MethodPost, "/orders"},
	orderv1.OrderService_AuditVoucher_FullMethodName:     {http.MethodGet, "/audit"},
	orderv1.OrderService_CancelSale_FullMethodName:       {http.MethodPost, "/cancel"},
	orderv1.OrderService_RevokeOrders_FullMethodName:     {http.MethodPost, "/revoke"},
	orderv1.OrderService_JoinWaitlist_FullMethodName:     {http.MethodPost, "/waitlist"},
	orderv1.OrderService_LeaveWaitlist_FullMethodName:    {http.MethodPost, "/waitlist/leave"},
	orderv1.OrderService_GetWaitlistEntry_FullMethodName: {http.MethodGet, "/waitlist/entry"},
	orderv1.OrderService_GetDraw_FullMethodName:          {http.MethodGet, "/draw"},
	orderv1.OrderService_GetOrder_FullMethodName:         {http.MethodGet, ""},
	orderv1.OrderService_PayOrder_FullMethodName:         {http.MethodPost, "/pay"},
	orderv1.OrderService_ExtendOrder_FullMethodName:      {http.MethodPost, "/extend"},
	orderv1.OrderService_CancelOrder_FullMethodName:      {http.MethodPost, "/cancel"},
	orderv1.OrderService_RedeemOrder_FullMethodName:      {http.MethodPost, "/redeem"},
	orderv1.OrderService_UndoRedeem_FullMethodName:       {http.MethodPost, "/undo-redeem"},
	orderv1.OrderService_RefundOrder_FullMethodName:      {http.MethodPost, "/refund"},
	orderv1.OrderService_RequestRefund_FullMethodName:    {http.MethodPost, "/request-refund"},
	orderv1.OrderService_ResolveRefund_FullMethodName:    {http.MethodPost, "/resolve-refund"},
}

// Conn is a grpc.ClientConnInterface for those routes. It keeps a connection for each concurrent caller.
type Conn struct {
	addr, key string
	transport *http.Transport
}

// New returns a Conn to a gateway's host:port. With an empty key it calls as a visitor.
func New(addr, key string) *Conn {
	return &Conn{addr, key, &http.Transport{MaxIdleConnsPerHost: 1 << 16, DisableCompression: true}}
}

// Close closes the connections.
func (c *Conn) Close() { c.transport.CloseIdleConnections() }

// Invoke implements grpc.ClientConnInterface.
func (c *Conn) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) (err error) {
	route, known := routes[method]
	if !known {
		return status.Error(codes.Unimplemented, method)
	}
	var subject string
	if of, ok := request.(interface{ GetOrderId() int64 }); ok && of.GetOrderId() != 0 {
		subject = fmt.Sprint("/v1/orders/", of.GetOrderId())
	} else if of, ok := request.(interface{ GetVoucherId() int64 }); ok {
		subject = fmt.Sprint("/v1/vouchers/", of.GetVoucherId())
	}
	var body []byte
	if route.method == http.MethodPost {
		if body, err = protojson.Marshal(request.(proto.Message)); err != nil {
			return err
		}
	} else if of, ok := request.(interface{ GetUserId() string }); ok {
		route.path += "?user_id=" + url.QueryEscape(of.GetUserId())
	}
	if body, err = c.Do(ctx, route.method, subject+route.path, body); err != nil {
		return err
	}
	return protojson.Unmarshal(body, reply.(proto.Message))
}

// NewStream implements grpc.ClientConnInterface.
func (*Conn) NewStream(
	_ context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption,
) (grpc.ClientStream, error) {
	return nil, status.Error(codes.Unimplemented, method)
}

// Do makes one request. Its errors are gRPC's, with the gateway's reason and metadata.
func (c *Conn) Do(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+c.addr+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, status.FromContextError(ctx.Err()).Err()
	case err != nil:
		return nil, status.Error(codes.Unavailable, err.Error())
	case response.StatusCode != http.StatusOK:
		return nil, toStatus(response.StatusCode, body)
	}
	return body, nil
}

// toStatus keeps only as much of the code as tells an open outcome from a refusal.
func toStatus(httpStatus int, body []byte) error {
	var reply gatewayv1.ErrorResponse
	if err := protojson.Unmarshal(body, &reply); err != nil {
		return fmt.Errorf("HTTP %d: %w", httpStatus, err)
	}
	code, failure := codes.FailedPrecondition, reply.GetError()
	if httpStatus >= http.StatusInternalServerError {
		code = codes.Unavailable
	}
	detailed, err := status.New(code, failure.GetMessage()).WithDetails(&errdetails.ErrorInfo{
		Reason: failure.GetReason(), Metadata: failure.GetMetadata(),
	})
	if err != nil {
		return err
	}
	return detailed.Err()
}
