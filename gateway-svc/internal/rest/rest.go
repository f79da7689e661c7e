// Package rest serves the routes under /v1/. grpc-gateway matches and converts them;
// this package checks what goes in, and writes what comes out.
package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"

	orderroutes "github.com/seckill/seckill/gateway-svc/internal/generated/seckill/order/v1"
	voucherroutes "github.com/seckill/seckill/gateway-svc/internal/generated/seckill/voucher/v1"
	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/gateway-svc/internal/sse"
	"github.com/seckill/seckill/gateway-svc/internal/upstream"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/quota"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// What sets some RPCs apart.
var (
	forVisitors = map[route.Name]bool{"GetVoucher": true, "ListVouchers": true, "WatchVoucher": true, "GetDraw": true}
	longCalls   = map[route.Name]bool{"AuditVoucher": true, "ExtendOrder": true, "GetStatement": true, "EraseUser": true}
	streamers   = map[route.Name]streamer{
		"WatchVoucher": (*api).watchVoucher, "WatchOrders": (*api).watchOrders, "WatchOrderEvents": (*api).watchEvents,
	}
)

type api struct {
	operations map[signature]*operation
	routes     map[route.Name]*route.Route
	vouchers   voucherv1.VoucherServiceClient
	orders     orderv1.OrderServiceClient
	limits     route.Limits
	paths      paths

	visitor                    upstream.Credential
	visitorsReplies            upstream.Cache[string, []byte] // by URL
	visitorsReads, buyersReads voucherReads

	streams       context.Context
	hub           *sse.Hub
	relay         *sse.Relay
	openStreams   atomic.Int64
	buyersStreams quota.Quota
}

// New returns the handler. Its streams end when that context does.
func New(streams context.Context, services upstream.Services, limits route.Limits) (http.Handler, error) {
	operations, err := loadOperations()
	if err != nil {
		return nil, err
	}
	a := &api{
		operations: operations, routes: map[route.Name]*route.Route{}, limits: limits, paths: pathsOf(operations),
		visitor: services.Visitor, streams: streams,
		vouchers: voucherv1.NewVoucherServiceClient(idempotent{services.Vouchers}),
		orders:   orderv1.NewOrderServiceClient(idempotent{services.Orders}),
	}
	a.hub, a.relay = sse.NewHub(a.vouchers), sse.NewRelay(a.orders)
	for _, op := range operations {
		switch {
		case streamers[op.rpc] != nil:
			a.routes[op.rpc] = route.New(op.rpc, limits.MaxStreams, 0)
		case longCalls[op.rpc]:
			a.routes[op.rpc] = route.New(op.rpc, limits.MaxCalls, protocol.LongCall)
		default:
			a.routes[op.rpc] = route.New(op.rpc, limits.MaxCalls, limits.Timeout)
		}
	}
	mux := runtime.NewServeMux(
		runtime.WithMiddlewares(a.around),
		runtime.WithMarshalerOption(runtime.MIMEWildcard, &marshaler{runtime.JSONPb{MarshalOptions: sse.JSON}}),
		runtime.WithErrorHandler(keepError),
		runtime.WithRoutingErrorHandler(a.refuseRoute),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved), // a user's id may hold a slash
		runtime.WithDisablePathLengthFallback(),                             // which also ends method override
	)
	return withAliases(mux), cmp.Or(
		voucherroutes.RegisterVoucherServiceHandlerClient(streams, mux, a.vouchers),
		orderroutes.RegisterOrderServiceHandlerClient(streams, mux, a.orders),
	)
}

// request is one that has passed its operation's checks.
type request struct {
	*http.Request
	path       pathValues
	query      url.Values
	credential upstream.Credential
	isVisitor  bool
	alias
}

// around wraps each generated handler.
func (a *api) around(generated runtime.HandlerFunc) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, path map[string]string) {
		op := a.operations[signatureOf(r)]
		if run := streamers[op.rpc]; run != nil {
			sse.Serve(w, r, func(s *sse.Stream, r *http.Request) { a.serveStream(s, r, op, path, run) })
			return
		}
		failure := a.routes[op.rpc].Run(w, r, func(ctx context.Context) error {
			ctx, checked, err := a.check(ctx, op, r, path)
			if err != nil {
				return err
			}
			return a.call(ctx, w, checked, generated)
		})
		if failure != nil {
			writeError(w, failure, aliasOf(r).isPublic)
		}
	}
}

// check returns a context that carries the caller's credential.
func (a *api) check(
	ctx context.Context, op *operation, r *http.Request, path pathValues,
) (context.Context, request, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, request{}, reason.Invalid("query", "is malformed: %v", err)
	}
	credential := upstream.Credential(r.Header.Get("Authorization"))
	if streamers[op.rpc] != nil { // EventSource cannot send a header
		credential = cmp.Or(credential, upstream.Credential(query.Get("access_token")))
		query.Del("access_token")
	}
	if aliasOf(r).isPublic {
		credential = ""
	}
	isVisitor := credential == "" && forVisitors[op.rpc]
	if isVisitor {
		credential = a.visitor
	}
	ctx, err = credential.Present(ctx)
	return ctx, request{r, path, query, credential, isVisitor, aliasOf(r)}, cmp.Or(err, op.check(path, query))
}

func (a *api) call(ctx context.Context, w http.ResponseWriter, r request, generated runtime.HandlerFunc) (err error) {
	var sent, reply []byte
	send := func(ctx context.Context) ([]byte, error) { return runGenerated(ctx, generated, r, sent) }
	caching := route.NoStore
	if r.isPublic {
		caching = route.OneSecond
	}
	switch {
	case r.Method == http.MethodGet && r.ContentLength != 0:
		err = reason.Invalid("body", "must be empty in a GET; put the filters in the query")
	case r.isVisitor:
		reply, err = a.visitorsReplies.Get(ctx, r.URL.Path+"?"+r.query.Encode(), send)
	default:
		sent, err = route.ReadBody(w, r.Request)
		if err == nil {
			reply, err = send(withIdempotencyKey(ctx, r.Header))
		}
	}
	if err == nil {
		route.WriteJSON(w, http.StatusOK, caching, reply)
	}
	return err
}
