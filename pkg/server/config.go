package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/tlsfiles"
)

// defaultMaxConnections stands in for a MaxConnections of 0.
const defaultMaxConnections = 2048

// Config holds the flags of a server. The kong variables port and metrics_port give the defaults.
type Config struct {
	Listen           string        `default:":${port}" help:"Where gRPC is served."`
	MetricsListen    string        `default:":${metrics_port}" help:"Where Prometheus finds /metrics. Empty for nowhere."`
	ProbeListen      string        `placeholder:"ADDR" help:"A plaintext port with gRPC health alone, for probes that cannot use TLS."`
	Pprof            bool          `help:"Serve /debug/pprof/ beside the metrics."`
	MaxCalls         int           `default:"8192" help:"Calls or streams in progress, for each method. More get OVERLOADED."`
	MaxConnections   int           `default:"2048" help:"Connections to the gRPC port. One more closes the idlest, or is refused."`
	DefaultDeadline  time.Duration `default:"10s" help:"The deadline of a call that brings none."`
	MaxConnectionAge time.Duration `default:"30s" help:"When clients are asked to reconnect, so that they find new replicas."`
	DrainDelay       time.Duration `default:"0s" help:"How long to go on accepting calls after reporting NOT_SERVING."`
	DrainTimeout     time.Duration `default:"15s" help:"How long to wait after that for calls in progress."`
	TLSCert          string        `name:"tls-cert" placeholder:"FILE" help:"Serve gRPC and metrics over TLS with this certificate."`
	TLSKey           string        `name:"tls-key" placeholder:"FILE" help:"The certificate's private key."`
	TLSClientCA      string        `name:"tls-client-ca" placeholder:"FILE" help:"Internal keys work only with a client certificate from these authorities."`
}

// streamPatience is how long a stream's message may wait for its reader.
func (c Config) streamPatience() time.Duration { return 3 * max(c.DefaultDeadline, time.Second) }

func (c Config) check() error {
	switch {
	case c.MaxCalls < 1 || c.MaxCalls > protocol.MaxQueue:
		return fmt.Errorf("--max-calls must be from 1 to %d", protocol.MaxQueue)
	case c.MaxConnections < 0:
		return errors.New("--max-connections must not be negative")
	case c.DefaultDeadline <= 0:
		return errors.New("--default-deadline must be positive")
	case c.MaxConnectionAge < time.Second:
		return errors.New("--max-connection-age must be at least 1s")
	case c.DrainDelay < 0:
		return errors.New("--drain-delay must not be negative")
	case c.DrainTimeout <= 0:
		return errors.New("--drain-timeout must be positive")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key must be given together")
	case c.TLSClientCA != "" && c.TLSCert == "":
		return errors.New("--tls-client-ca needs --tls-cert")
	case c.Pprof && c.MetricsListen == "":
		return errors.New("--pprof needs --metrics-listen")
	}
	return nil
}

// tls returns nil for plaintext.
func (c Config) tls() (*tls.Config, error) {
	config, err := tlsfiles.Load(c.TLSClientCA, c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert, --tls-key or --tls-client-ca: %w", err)
	}
	if c.TLSClientCA != "" {
		// Buyers share this port and have no certificate; the gate insists on one for internal keys.
		config.ClientAuth = tls.VerifyClientCertIfGiven
	}
	return config, nil
}
