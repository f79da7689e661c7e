package lock

import (
	"context"
	"sync"

	"github.com/redis/go-redis/v9"
)

// subscription wakes waiters when a node announces a release. Its connection
// opens when the first caller has to wait. No waiter ever blocks on it: what
// goes wrong here costs them one poll interval.
type subscription struct {
	client  redis.UniversalClient
	ctx     context.Context
	cancel  context.CancelFunc
	changed chan struct{}
	running sync.WaitGroup

	mu       sync.Mutex
	started  bool
	watchers map[string]chan<- struct{} // by name: only the front of a queue watches
	pending  map[string]struct{}        // names whose watcher came or went since Redis was last told
}

func newSubscription(client redis.UniversalClient) *subscription {
	ctx, cancel := context.WithCancel(context.Background())
	return &subscription{
		client: client, ctx: ctx, cancel: cancel, changed: make(chan struct{}, 1),
		watchers: map[string]chan<- struct{}{}, pending: map[string]struct{}{},
	}
}

// watch signals wake at each release of the name. It also does so when Redis
// confirms the subscription, since a release before that went unheard.
func (s *subscription) watch(name string, wake chan<- struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	if !s.started {
		s.started = true
		s.running.Go(func() { s.run(name) })
	}
	s.watchers[name], s.pending[name] = wake, struct{}{}
	signal(s.changed)
}

func (s *subscription) unwatch(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, watched := s.watchers[name]; watched {
		delete(s.watchers, name)
		s.pending[name] = struct{}{}
		signal(s.changed)
	}
}

func (s *subscription) close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
}

// run ignores errors: go-redis remembers the channels, reconnects and subscribes again.
func (s *subscription) run(first string) {
	pubsub := s.client.Subscribe(s.ctx, first)
	defer pubsub.Close()
	s.running.Go(func() { s.deliver(pubsub) })
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.changed:
		}
		added, removed := s.takePending()
		if len(added) > 0 {
			_ = pubsub.Subscribe(s.ctx, added...)
		}
		if len(removed) > 0 {
			_ = pubsub.Unsubscribe(s.ctx, removed...)
		}
	}
}

func (s *subscription) takePending() (added, removed []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.pending {
		if _, watched := s.watchers[name]; watched {
			added = append(added, name)
		} else {
			removed = append(removed, name)
		}
	}
	clear(s.pending)
	return added, removed
}

func (s *subscription) deliver(pubsub *redis.PubSub) {
	for event := range pubsub.ChannelWithSubscriptions() {
		switch event := event.(type) {
		case *redis.Message:
			s.wake(event.Channel)
		case *redis.Subscription:
			s.wake(event.Channel)
		}
	}
}

func (s *subscription) wake(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	signal(s.watchers[name])
}

// signal never blocks, and does nothing on a nil channel.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
