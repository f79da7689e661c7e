package serve

import (
	"cmp"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/check"
)

// Config holds the flags of the HTTP server. The kong variables port and metrics_port give the defaults.
type Config struct {
	Listen         string        `default:":${port}" help:"Where HTTP is served."`
	MetricsListen  string        `default:":${metrics_port}" help:"Where Prometheus finds /metrics. Empty for nowhere."`
	ProbeListen    string        `placeholder:"ADDR" help:"A plaintext port with /healthz and /readyz alone."`
	Pprof          bool          `help:"Serve /debug/pprof/ beside the metrics."`
	MaxConnections int           `default:"16384" help:"Connections to the HTTP port. One more closes the idlest, or is refused."`
	DrainDelay     time.Duration `default:"0s" help:"How long to go on accepting calls after /readyz has begun to fail."`
	DrainTimeout   time.Duration `default:"15s" help:"How long to wait after that for calls in progress."`
	TLSCert        string        `name:"tls-cert" placeholder:"FILE" help:"Serve HTTP and metrics over TLS with this certificate."`
	TLSKey         string        `name:"tls-key" placeholder:"FILE" help:"The certificate's private key."`
	CORSOrigins    []Origin      `name:"cors-origins" placeholder:"ORIGIN" help:"Sites whose pages may call, as in https://shop.example, separated by commas; or *."`
}

func (c Config) check() error {
	if c.Pprof && c.MetricsListen == "" {
		return errors.New("--pprof needs --metrics-listen")
	}
	return cmp.Or(
		check.Range("--max-connections", c.MaxConnections, 1, 1_000_000),
		check.Range("--drain-delay", c.DrainDelay, 0, time.Hour),
		check.Range("--drain-timeout", c.DrainTimeout, time.Millisecond, time.Hour),
	)
}
