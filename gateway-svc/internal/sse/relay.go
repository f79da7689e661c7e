package sse

import (
	"context"
	"sync"

	"github.com/seckill/seckill/gateway-svc/internal/upstream"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// mailboxSize is how many messages a watcher may fall behind.
const mailboxSize = 8

// Relay carries all the watches of orders on one upstream stream. order-svc admits each by its own credential.
type Relay struct {
	orders orderv1.OrderServiceClient
	// turn is held to open the link, and to send on it.
	turn chan struct{}
	link *link
}

type link struct {
	stream orderv1.OrderService_RelayOrdersClient

	mu        sync.Mutex
	mailboxes map[int64]*Mailbox // nil once the link has failed
	lastID    int64
}

// Mailbox has the events of one watch.
type Mailbox struct {
	// ForBuyer is set with the first event.
	ForBuyer bool

	relay  *Relay
	link   *link
	id     int64
	events chan Frame // closed once err is set
	err    error
}

// NewRelay returns a Relay, which connects on first use.
func NewRelay(orders orderv1.OrderServiceClient) *Relay {
	return &Relay{orders: orders, turn: make(chan struct{}, 1)}
}

// Open begins a watch, and sends its first event. ctx bounds only that, and carries the credential.
func (r *Relay) Open(
	ctx context.Context, by upstream.Credential, asked *orderv1.WatchOrdersRequest, send func(Frame) error,
) (*Mailbox, error) {
	m, err := r.begin(ctx, &orderv1.RelayOrdersRequest{Begin: asked, Authorization: string(by)})
	if err != nil {
		return nil, err
	}
	select {
	case frame := <-m.events:
		err = m.deliver(frame, send)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (r *Relay) begin(ctx context.Context, request *orderv1.RelayOrdersRequest) (m *Mailbox, err error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for m = r.link.add(r); m == nil; m = r.link.add(r) {
		if r.link, err = r.connect(ctx); err != nil {
			return nil, err
		}
	}
	request.WatchId = m.id
	_ = m.link.stream.Send(request) // a failure reaches every mailbox by way of receive
	return m, nil
}

// connect borrows the caller's credential, which the link needs only to be admitted.
func (r *Relay) connect(ctx context.Context) (*link, error) {
	lasting, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, hangUp)()
	stream, err := r.orders.RelayOrders(lasting)
	if err == nil {
		_, err = stream.Recv()
	}
	if err != nil {
		hangUp()
		return nil, err
	}
	l := &link{stream: stream, mailboxes: map[int64]*Mailbox{}}
	go func() {
		defer hangUp()
		l.fail(l.receive())
	}()
	return l, nil
}

// add returns nil unless the link works.
func (l *link) add(r *Relay) *Mailbox {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mailboxes == nil {
		return nil
	}
	l.lastID++
	m := &Mailbox{relay: r, link: l, id: l.lastID, events: make(chan Frame, mailboxSize)}
	l.mailboxes[m.id] = m
	return m
}

func (l *link) receive() error {
	for {
		response, err := l.stream.Recv()
		if err != nil {
			return err
		}
		for _, message := range response.GetMessages() {
			json, err := JSON.Marshal(message.GetResponse())
			if err != nil {
				return err
			}
			l.post(message, Orders.Event(json))
		}
	}
}

// post waits for no watcher. One that is too slow is ended, and lists its orders again when it comes back.
func (l *link) post(message *orderv1.RelayedMessage, frame Frame) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch m, failure := l.mailboxes[message.GetWatchId()], message.GetFailure(); {
	case m == nil:
	case failure != nil:
		m.end(&reason.Error{
			Reason: reason.Reason(failure.GetReason()), Message: failure.GetMessage(),
			Metadata: failure.GetMetadata(), RetryAfter: failure.GetRetryDelay().AsDuration(),
		})
	case len(m.events) == mailboxSize:
		m.end(errNotReading)
	default:
		if message.GetForBuyer() && !m.ForBuyer {
			m.ForBuyer = true
		}
		m.events <- frame
	}
}

func (l *link) fail(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range l.mailboxes {
		m.end(reason.Outage("order-svc", cause))
	}
	l.mailboxes = nil
}

// end needs the link's lock.
func (m *Mailbox) end(cause error) {
	delete(m.link.mailboxes, m.id)
	m.err = cause
	close(m.events)
}

// Close ends the watch.
func (m *Mailbox) Close() {
	m.link.mu.Lock()
	delete(m.link.mailboxes, m.id)
	m.link.mu.Unlock()
	go func() {
		m.relay.turn <- struct{}{}
		defer func() { <-m.relay.turn }()
		_ = m.link.stream.Send(&orderv1.RelayOrdersRequest{WatchId: m.id}) // if the link has failed, so has the watch
	}()
}

// HasEnded reports whether the watch is over, although events may be left.
func (m *Mailbox) HasEnded() bool {
	m.link.mu.Lock()
	defer m.link.mu.Unlock()
	return m.err != nil
}

// Forward sends events until the watch or ctx ends. In the second case it returns nil.
func (m *Mailbox) Forward(ctx context.Context, send func(Frame) error) (err error) {
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case frame := <-m.events:
			err = m.deliver(frame, send)
		}
	}
	return err
}

// frames is nil, and so never ready, for no mailbox.
func (m *Mailbox) frames() <-chan Frame {
	if m == nil {
		return nil
	}
	return m.events
}

func (m *Mailbox) deliver(frame Frame, send func(Frame) error) error {
	if frame == nil {
		return m.err
	}
	return send(frame)
}
