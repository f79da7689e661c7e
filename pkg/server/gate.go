package server

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/quota"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
)

var (
	errStarting   = reason.Unavailable.Errorf("this replica is waiting for its database; repeat the same request")
	errStopping   = reason.Unavailable.Errorf("this replica is stopping; repeat the same request")
	errOverloaded = &reason.Error{
		Reason: reason.Overloaded, Message: "too many calls are in progress; try again shortly",
		RetryAfter: time.Second,
	}
	errNoCert = reason.Unauthenticated.Errorf("an internal key needs a client certificate")
)

// gate stands before every handler. It admits a call, names its caller, bounds
// its time, and turns its error into a status.
type gate struct {
	config        Config
	authenticator *auth.Authenticator
	owners        Owners
	methods       map[string]*method // without health and reflection, which are open to all
	openStreams   quota.Quota        // streams of those two, by method
	buyerStreams  quota.Quota        // by user
	ready         atomic.Bool
	stopping      context.Context
	endStreams    context.CancelFunc
}

func newGate(config Config, authenticator *auth.Authenticator) *gate {
	g := &gate{config: config, authenticator: authenticator, methods: map[string]*method{}}
	g.stopping, g.endStreams = context.WithCancel(context.Background())
	return g
}

// guard refuses a method without a rule, so that none is ever left open by mistake.
func (g *gate) guard(services map[string]grpc.ServiceInfo, rules auth.Rules) error {
	for service, info := range services {
		for _, m := range info.Methods {
			fullName := "/" + service + "/" + m.Name
			if rules[fullName] == 0 {
				return fmt.Errorf("no rule says who may call %s", fullName)
			}
			g.methods[fullName] = newMethod(m.Name, rules[fullName])
		}
	}
	return nil
}

func (g *gate) open() { g.ready.Store(true) }

func (g *gate) unary(
	ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler,
) (response any, err error) {
	m, guarded := g.methods[info.FullMethod]
	if !guarded {
		return handler(ctx, request)
	}
	began, connection := time.Now(), connectionOf(ctx)
	connection.calls.Add(1)
	work, cancel := context.WithDeadline(ctx, g.deadline(ctx, began))
	defer cancel()
	err = g.admit(work, m, func(work context.Context) (err error) {
		if caller := auth.FromContext(work); caller.IsConfined() {
			if err := g.owners.confine(work, caller, request.(proto.Message).ProtoReflect()); err != nil {
				return err
			}
		}
		response, err = handler(work, request)
		return err
	})
	took := time.Since(began)
	connection.endCall(began.Add(took))
	m.duration.Observe(took.Seconds())
	return response, m.finish(ctx, err)
}

// deadline is a little before the caller's own, so that they hear UNAVAILABLE and not silence.
func (g *gate) deadline(ctx context.Context, now time.Time) time.Time {
	deadline, given := ctx.Deadline()
	if !given {
		return now.Add(g.config.DefaultDeadline)
	}
	return deadline.Add(-min(deadline.Sub(now)/10, 250*time.Millisecond))
}

// admit counts each method apart, so that a flood of purchases leaves room for payments.
func (g *gate) admit(ctx context.Context, m *method, handle func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if !g.ready.Load() {
		return errStarting
	}
	defer m.inFlight.Add(-1)
	if m.inFlight.Add(1) > int64(g.config.MaxCalls) {
		return errOverloaded
	}
	m.gauge.Inc()
	defer m.gauge.Dec()
	caller, err := g.identify(ctx)
	if err != nil {
		return err
	}
	if caller.Role.In(auth.Admin|auth.Backend|auth.Internal) && !caller.IsConfined() {
		connectionOf(ctx).markAsShops()
	}
	if err := caller.Check(m.name, m.roles); err != nil {
		return err
	}
	return handle(auth.NewContext(ctx, caller))
}

func authorization(ctx context.Context) string {
	if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) > 0 {
		return values[0]
	}
	return ""
}

func (g *gate) identify(ctx context.Context) (auth.Caller, error) {
	caller, err := g.authenticator.Authenticate(ctx, authorization(ctx))
	if caller.Role == auth.Internal && g.config.TLSClientCA != "" && !hasClientCertificate(ctx) {
		return auth.Caller{}, errNoCert
	}
	return caller, err
}

func hasClientCertificate(ctx context.Context) bool {
	client, _ := peer.FromContext(ctx)
	connection, encrypted := client.AuthInfo.(credentials.TLSInfo)
	return encrypted && len(connection.State.VerifiedChains) > 0
}
