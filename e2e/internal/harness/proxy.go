package harness

import (
	"context"
	"net"
	"path"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/seckill/seckill/internal/testenv"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var errLost = status.Error(codes.Unavailable, "the test's proxy lost this call")

// Proxy carries order-svc's calls to voucher-svc, and lets a test decide the fate of some.
// Methods are named without their service, as in "DecrementStock".
type Proxy struct {
	addr      string
	upstream  grpc.ClientConnInterface
	connected chan struct{}

	mu     sync.Mutex
	traps  map[string]*Trap
	counts map[string]int
}

func startProxy(t testing.TB) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{
		addr: listener.Addr().String(), connected: make(chan struct{}), traps: map[string]*Trap{},
		counts: map[string]int{},
	}
	server := grpc.NewServer(grpc.UnaryInterceptor(p.carry),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second}))
	voucherv1.RegisterVoucherServiceServer(server, voucherv1.UnimplementedVoucherServiceServer{})
	voucherv1.RegisterInternalServiceServer(server, voucherv1.UnimplementedInternalServiceServer{})
	go server.Serve(listener) //nolint:errcheck // it ends with Stop
	t.Cleanup(server.Stop)
	return p
}

func (p *Proxy) connect(upstream grpc.ClientConnInterface) {
	p.upstream = upstream
	close(p.connected)
}

func (p *Proxy) carry(ctx context.Context, request any, info *grpc.UnaryServerInfo, _ grpc.UnaryHandler) (any, error) {
	<-p.connected
	call := &Call{Request: request.(proto.Message), answered: make(chan error, 1)}
	call.send = sync.OnceValues(func() (proto.Message, error) { return p.send(info.FullMethod, call.Request) })
	p.mu.Lock()
	p.counts[path.Base(info.FullMethod)]++
	trap := p.traps[path.Base(info.FullMethod)]
	p.mu.Unlock()
	if trap == nil {
		return call.send()
	}
	select {
	case <-ctx.Done():
		return nil, errLost
	case <-trap.opened:
		return call.send()
	case trap.calls <- call:
	}
	select {
	case <-ctx.Done():
		return nil, errLost
	case err := <-call.answered:
		if err != nil {
			return nil, err
		}
		return call.send()
	}
}

// send outlives the caller, as a request does that is already on the network.
func (p *Proxy) send(method string, request proto.Message) (proto.Message, error) {
	responseType, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(
		"seckill.voucher.v1." + path.Base(method) + "Response"))
	if err != nil {
		return nil, err
	}
	response := responseType.New().Interface()
	return response, p.upstream.Invoke(context.Background(), method, request, response)
}

// Count returns how many calls of a method have arrived.
func (p *Proxy) Count(method string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts[method]
}

// Trap holds up the calls of a method from now on. One that the test does not take waits until its caller gives up.
func (p *Proxy) Trap(method string) *Trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps[method] = &Trap{calls: make(chan *Call), opened: make(chan struct{})}
	return p.traps[method]
}

// Trap is where the calls of one method wait.
type Trap struct {
	calls  chan *Call
	opened chan struct{}
}

// Next waits for a call and takes it. The call goes nowhere until the test says so.
func (trap *Trap) Next(t testing.TB) *Call {
	t.Helper()
	select {
	case call := <-trap.calls:
		return call
	case <-time.After(testenv.Patience):
		require.FailNow(t, "no call reached the trap")
		return nil
	}
}

// Open lets through all calls that the test has not taken, and all later ones.
func (trap *Trap) Open() { close(trap.opened) }

// Call is one that a test has taken from a Trap.
type Call struct {
	Request  proto.Message
	send     func() (proto.Message, error)
	answered chan error
}

// Forward has voucher-svc carry the call out, and keeps the reply from the caller.
func (c *Call) Forward(t testing.TB) proto.Message {
	t.Helper()
	response, err := c.send()
	require.NoError(t, err)
	return response
}

// Deliver gives the caller voucher-svc's reply, forwarding the call first if the test has not.
func (c *Call) Deliver() { c.answered <- nil }

// Drop answers the caller UNAVAILABLE, as a broken connection would. The call can still be forwarded.
func (c *Call) Drop() { c.answered <- errLost }
