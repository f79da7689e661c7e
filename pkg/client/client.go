// Package client connects to the replicas of either service and reads their errors.
//
// Dial takes the healthy replicas in turn. When a call ends with no answer, it sends that replica a health check and
// avoids it until the check ends, unless every replica is silent.
package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/balancer/roundrobin"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/health" // lets the balancer avoid replicas that are starting or draining
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"

	"github.com/seckill/seckill/pkg/client/internal/responsive"
)

const balancing = `"loadBalancingConfig": [{"round_robin": {}}],
  "healthCheckConfig": {"serviceName": ""}`

// RetryServiceConfig is the gRPC service config behind Config.Retry. Clients in
// other languages can use it as it is. gRPC allows five attempts, so the waits grow
// fast: together they outlast a failover of the database.
const RetryServiceConfig = `{
  ` + balancing + `,
  "methodConfig": [{
    "name": [{"service": "seckill.order.v1.OrderService"}, {"service": "seckill.voucher.v1.VoucherService"}],
    "retryPolicy": {
      "maxAttempts": 5,
      "initialBackoff": "0.25s",
      "maxBackoff": "12s",
      "backoffMultiplier": 4,
      "retryableStatusCodes": ["UNAVAILABLE", "ABORTED"]
    }
  }]
}`

// Config says where a service is and how to call it.
type Config struct {
	// Addrs is either host:port addresses or a single dns:///host:port name.
	Addrs []string
	// Credential is a key or a buyer's token.
	Credential string
	// TLS is nil for plaintext.
	TLS *tls.Config
	// Retry repeats calls that end UNAVAILABLE or ABORTED. Give every purchase a request_id.
	Retry bool
}

// Dial returns a connection that balances calls over the healthy replicas. It avoids one that
// has left a call unanswered, until that one answers again. It connects on first use.
func Dial(config Config, extra ...grpc.DialOption) (*grpc.ClientConn, error) {
	target, options, err := resolve(config.Addrs)
	if err != nil {
		return nil, err
	}
	transport := insecure.NewCredentials()
	if config.TLS != nil {
		transport = credentials.NewTLS(config.TLS)
	}
	serviceConfig := "{" + balancing + "}"
	if config.Retry {
		serviceConfig = RetryServiceConfig
	}
	serviceConfig = strings.Replace(serviceConfig, roundrobin.Name, responsive.Name, 1) // which only Go clients have
	if config.Credential != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearer{"authorization": "Bearer " + config.Credential}))
	}
	options = append(options,
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultServiceConfig(serviceConfig),
		grpc.WithDisableServiceConfig(), // or each resolution waits for a TXT record
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		// By default a replica that is back could go unused for two minutes.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{
				BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second,
			},
			MinConnectTimeout: 3 * time.Second,
		}),
	)
	return grpc.NewClient(target, append(options, extra...)...)
}

func resolve(addrs []string) (target string, options []grpc.DialOption, err error) {
	if len(addrs) == 0 {
		return "", nil, errors.New("no address given")
	}
	if len(addrs) == 1 && strings.HasPrefix(addrs[0], "dns:") {
		return addrs[0], nil, nil
	}
	var state resolver.State
	for _, addr := range addrs {
		addr = strings.TrimSpace(addr)
		host, port, err := net.SplitHostPort(addr)
		if err != nil || port == "" || strings.Contains(addr, "/") {
			return "", nil, fmt.Errorf("%q is not an address: give host:port addresses, or one dns:///host:port name",
				addr)
		}
		state.Addresses = append(state.Addresses, resolver.Address{Addr: addr, ServerName: host})
	}
	list := manual.NewBuilderWithScheme("seckill")
	list.InitialState(state)
	return "seckill:///replicas", []grpc.DialOption{grpc.WithResolvers(list)}, nil
}

type bearer map[string]string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return b, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
