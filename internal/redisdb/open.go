// Package redisdb connects to one Redis, a Sentinel group or a Cluster.
package redisdb

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/seckill/seckill/internal/tlsfiles"
)

// The library's defaults would keep a buyer waiting for many seconds on a Redis that is down.
const (
	timeout   = time.Second
	dials     = 1
	noResends = -1 // a command resent after a lost reply would run twice
)

// Over TLS the library cannot see that Redis has closed an idle connection. So it
// drops one first, just before the shortest timeout that Redis can be given.
const maxTLSIdle = 900 * time.Millisecond

// Config holds the flags for Redis.
type Config struct {
	URL     string `name:"redis-url" placeholder:"URL" help:"redis://host:6379, redis+sentinel://host:26379?master_name=NAME or redis+cluster://host:6379; rediss for TLS; &addr=host:port for more nodes."`
	TLSCA   string `name:"redis-tls-ca" placeholder:"FILE" help:"Authorities to trust for a rediss URL, in place of the system's."`
	TLSCert string `name:"redis-tls-cert" placeholder:"FILE" help:"Present this client certificate to Redis."`
	TLSKey  string `name:"redis-tls-key" placeholder:"FILE" help:"The certificate's private key."`
}

func init() { redis.SetLogger(debugLog{}) }

// Open returns a client that connects on first use.
func Open(config Config) (redis.UniversalClient, error) {
	address, err := url.Parse(config.URL)
	if err != nil || address.Host == "" {
		// The parser's message would quote the password.
		return nil, errors.New("--redis-url must look like redis://:password@host:6379")
	}
	trust, err := tlsfiles.Load(config.TLSCA, config.TLSCert, config.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--redis-tls-ca, --redis-tls-cert or --redis-tls-key: %w", err)
	}
	scheme, topology, _ := strings.Cut(address.Scheme, "+")
	if trust != nil && scheme != "rediss" {
		return nil, errors.New("--redis-tls-ca and --redis-tls-cert need a --redis-url that begins with rediss")
	}
	if topology == "cluster" && !slices.Contains([]string{"", "/", "/0"}, address.Path) {
		return nil, errors.New("--redis-url names a database, but a Cluster has only database 0")
	}
	address.Scheme = scheme
	open, known := map[string]func(string, *tls.Config) (redis.UniversalClient, error){
		"": single, "sentinel": sentinel, "cluster": cluster,
	}[topology]
	if !known {
		return nil, errors.New("--redis-url must begin with redis://, redis+sentinel:// or redis+cluster://")
	}
	client, err := open(address.String(), trust)
	if err != nil {
		return nil, fmt.Errorf("--redis-url: %w", err)
	}
	client.AddHook(new(refusalLog))
	return client, nil
}

func single(address string, trust *tls.Config) (redis.UniversalClient, error) {
	o, err := redis.ParseURL(address)
	if err != nil {
		return nil, err
	}
	o.DialTimeout, o.ReadTimeout = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.ReadTimeout, timeout)
	o.DialerRetries, o.MaxRetries, o.ContextTimeoutEnabled, o.DisableIdentity = dials, noResends, true, true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	if o.TLSConfig != nil {
		o.TLSConfig, o.ConnMaxIdleTime = anyNode(o.TLSConfig, trust), cmp.Or(o.ConnMaxIdleTime, maxTLSIdle)
	}
	return redis.NewClient(o), nil
}

func sentinel(address string, trust *tls.Config) (redis.UniversalClient, error) {
	o, err := redis.ParseFailoverURL(address)
	if err != nil {
		return nil, err
	}
	if o.MasterName == "" {
		return nil, errors.New("a Sentinel URL needs ?master_name=NAME")
	}
	o.DialTimeout, o.ReadTimeout = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.ReadTimeout, timeout)
	o.DialerRetries, o.MaxRetries, o.ContextTimeoutEnabled, o.DisableIdentity = dials, noResends, true, true
	if o.TLSConfig != nil {
		o.TLSConfig, o.ConnMaxIdleTime = anyNode(o.TLSConfig, trust), cmp.Or(o.ConnMaxIdleTime, maxTLSIdle)
	}
	return redis.NewFailoverClient(o), nil
}

func cluster(address string, trust *tls.Config) (redis.UniversalClient, error) {
	o, err := redis.ParseClusterURL(address)
	if err != nil {
		return nil, err
	}
	o.DialTimeout, o.ReadTimeout = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.ReadTimeout, timeout)
	o.DialerRetries, o.MaxRetries, o.ContextTimeoutEnabled, o.DisableIdentity = dials, noResends, true, true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	if o.TLSConfig != nil {
		o.TLSConfig, o.ConnMaxIdleTime = anyNode(o.TLSConfig, trust), cmp.Or(o.ConnMaxIdleTime, maxTLSIdle)
	}
	return redis.NewClusterClient(o), nil
}

// anyNode checks each node's certificate against that node's name, not the name in the URL.
func anyNode(fromURL, trust *tls.Config) *tls.Config {
	config := cmp.Or(trust, fromURL)
	config.ServerName = ""
	return config
}

// debugLog quiets the library's line for each failed dial; callers report the failure.
type debugLog struct{}

func (debugLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, "redis client", "message", fmt.Sprintf(format, args...))
}
