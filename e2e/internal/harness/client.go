package harness

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/internal/testenv"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Deadline is that of every call: the services' own default.
const Deadline = 10 * time.Second

// Client calls both services with one credential. It sends each request once, so a test sees every failure.
type Client struct {
	orderv1.OrderServiceClient
	voucherv1.VoucherServiceClient
	voucherv1.InternalServiceClient
	orders, vouchers route
}

// NewClient returns a client without a credential. It sends each call to any of a service's replicas.
func NewClient(orderReplicas, voucherReplicas []*grpc.ClientConn) Client {
	return Client{
		orders: route{replicas: orderReplicas}, vouchers: route{replicas: voucherReplicas},
	}.with(func(*route) {})
}

func (c Client) with(change func(*route)) Client {
	change(&c.orders)
	change(&c.vouchers)
	c.OrderServiceClient = orderv1.NewOrderServiceClient(c.orders)
	c.VoucherServiceClient = voucherv1.NewVoucherServiceClient(c.vouchers)
	c.InternalServiceClient = voucherv1.NewInternalServiceClient(c.vouchers)
	return c
}

// As returns a client with another key or token.
func (c Client) As(credential string) Client { return c.WithHeader("Bearer " + credential) }

// WithHeader returns a client that sends this authorization header, or none if it is empty.
func (c Client) WithHeader(header string) Client {
	return c.with(func(r *route) { r.header = header })
}

// At returns a client of one replica of each service. The count begins at 0 and wraps around.
func (c Client) At(replica int) Client {
	return c.with(func(r *route) { r.replicas = []*grpc.ClientConn{r.replicas[replica%len(r.replicas)]} })
}

// Retrying returns a client that repeats a request after UNAVAILABLE or ABORTED, as the docs tell a shop to.
func (c Client) Retrying() Client { return c.with(func(r *route) { r.retrying = true }) }

// OrderConn returns the way to order-svc, for calls that have no typed client.
func (c Client) OrderConn() grpc.ClientConnInterface { return c.orders }

// VoucherConn is OrderConn for voucher-svc.
func (c Client) VoucherConn() grpc.ClientConnInterface { return c.vouchers }

// Close closes the connections, which all clients made from this one share.
func (c Client) Close() {
	for _, conn := range slices.Concat(c.orders.replicas, c.vouchers.replicas) {
		conn.Close()
	}
}

// route is how calls reach one service.
type route struct {
	replicas []*grpc.ClientConn
	header   string
	retrying bool
}

func (r route) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	for giveUp := time.Now().Add(testenv.Patience); ; time.Sleep(100 * time.Millisecond) {
		attempt, cancel := context.WithTimeout(r.signed(ctx), Deadline)
		err := r.pick().Invoke(attempt, method, request, response, options...)
		cancel()
		if code := status.Code(err); !r.retrying || code != codes.Unavailable && code != codes.Aborted ||
			time.Now().After(giveUp) {
			return err
		}
	}
}

func (r route) NewStream(
	ctx context.Context, stream *grpc.StreamDesc, method string, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	return r.pick().NewStream(r.signed(ctx), stream, method, options...)
}

func (r route) pick() *grpc.ClientConn { return r.replicas[rand.IntN(len(r.replicas))] }

func (r route) signed(ctx context.Context) context.Context {
	if r.header == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", r.header)
}
