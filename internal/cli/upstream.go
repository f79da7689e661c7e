package cli

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/resolver/dns"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/internal/tlsfiles"
	"github.com/seckill/seckill/pkg/client"
)

// The name is looked up again whenever a connection ends, but by default only every 30 seconds.
func init() { dns.SetMinResolutionInterval(time.Second) }

// windowBytes is enough between neighbours. A window that tunes itself pings after each reply.
const windowBytes = 4 << 20

// Upstream holds the flags for calling another service.
type Upstream struct {
	Addrs   []string `required:"" placeholder:"ADDR" help:"Its replicas: host:port addresses separated by commas, or one dns:///host:port name."`
	TLSCA   string   `name:"tls-ca" placeholder:"FILE" help:"Use TLS, and trust these authorities."`
	TLSCert string   `name:"tls-cert" placeholder:"FILE" help:"Present this client certificate."`
	TLSKey  string   `name:"tls-key" placeholder:"FILE" help:"The certificate's private key."`
}

// Dial begins to connect. Errors name the flags with their prefix, and the key may be empty.
func (u Upstream) Dial(prefix, key string) (*grpc.ClientConn, error) {
	tlsConfig, err := tlsfiles.Load(u.TLSCA, u.TLSCert, u.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--%[1]s-tls-ca, --%[1]s-tls-cert or --%[1]s-tls-key: %[2]w", prefix, err)
	}
	conn, err := client.Dial(client.Config{Addrs: u.Addrs, Credential: strings.TrimSpace(key), TLS: tlsConfig},
		append(telemetry.DialOptions(), grpc.WithStaticConnWindowSize(windowBytes))...)
	if err != nil {
		return nil, fmt.Errorf("--%s-addrs: %w", prefix, err)
	}
	conn.Connect()
	return conn, nil
}
