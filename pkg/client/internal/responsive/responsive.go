// Package responsive is a gRPC balancer: round robin that passes over silent replicas.
//
// A call that ends with nothing heard, by its deadline or because its caller left, proves little:
// its voucher may have been blocked. So the replica is sent a health check and is avoided until
// that ends, which takes a live one a round trip. No call is ever repeated.
package responsive

import (
	"context"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/balancer"
	"google.golang.org/grpc/balancer/endpointsharding"
	"google.golang.org/grpc/balancer/roundrobin"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// Name selects the balancer in a service config.
const Name = "seckill_responsive"

func init() { balancer.Register(builder{}) }

type builder struct{}

func (builder) Name() string { return Name }

func (builder) Build(conn balancer.ClientConn, options balancer.BuildOptions) balancer.Balancer {
	return balancer.Get(roundrobin.Name).Build(&channel{ClientConn: conn}, options)
}

// channel stands between round robin and gRPC, and replaces the picker when there is a choice.
type channel struct {
	balancer.ClientConn
	turn   atomic.Uint64
	silent sync.Map // the SubConns that owe an answer to a health check
}

func (c *channel) UpdateState(state balancer.State) {
	var ready []balancer.Picker
	for _, child := range endpointsharding.ChildStatesFromPicker(state.Picker) {
		if child.State.ConnectivityState == connectivity.Ready {
			ready = append(ready, child.State.Picker)
		}
	}
	if len(ready) > 1 {
		state.Picker = picker{c, ready}
	}
	c.ClientConn.UpdateState(state)
}

type picker struct {
	*channel
	replicas []balancer.Picker
}

// Pick takes a silent replica only if all are.
func (p picker) Pick(info balancer.PickInfo) (result balancer.PickResult, err error) {
	first, count := p.turn.Add(1), uint64(len(p.replicas))
	for i := range count {
		if result, err = p.replicas[(first+i)%count].Pick(info); err != nil {
			return result, err
		}
		if _, silent := p.silent.Load(result.SubConn); !silent {
			p.turn.Add(i) // or the next in line would get the silent ones' turns as well as its own
			break
		}
	}
	replica := result.SubConn
	result.Done = func(call balancer.DoneInfo) {
		if call.BytesSent && !call.BytesReceived {
			p.question(replica)
		}
	}
	return result, nil
}

// question needs no deadline: keepalive ends a connection that stays silent, and a new one is not ready
// until it is answered.
func (c *channel) question(replica balancer.SubConn) {
	if _, asked := c.silent.LoadOrStore(replica, struct{}{}); asked {
		return
	}
	go func() {
		defer c.silent.Delete(replica)
		health, release := replica.GetOrBuildProducer(healthClient{})
		defer release()
		// An error is an answer too.
		_, _ = health.(grpc_health_v1.HealthClient).Check(context.Background(), &grpc_health_v1.HealthCheckRequest{})
	}()
}

// healthClient builds a client of one replica.
type healthClient struct{}

func (healthClient) Build(conn any) (balancer.Producer, func()) {
	return grpc_health_v1.NewHealthClient(conn.(grpc.ClientConnInterface)), func() {}
}
