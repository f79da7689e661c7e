package rig

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
)

var proxyServer = toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())

// Link is the network between one caller and one dependency. It takes one Damage at a time.
type Link struct {
	Name     string
	proxies  []*toxiproxy.Proxy // one for each of the dependency's servers
	switches map[direction][]*toxicSwitch
}

func newLink(t testing.TB, name string, upstreams ...string) *Link {
	l := &Link{Name: name, switches: map[direction][]*toxicSwitch{}}
	for _, upstream := range upstreams {
		proxy := toxiproxy.NewProxy(proxyServer, name, process.Addr(freePort(t)), upstream)
		for _, d := range []direction{requests, replies} {
			s := install[*toxicSwitch](t, proxy, "switch", d)
			s.set(new(toxics.NoopToxic))
			l.switches[d] = append(l.switches[d], s)
		}
		require.NoError(t, proxy.Start())
		t.Cleanup(proxy.Stop)
		l.proxies = append(l.proxies, proxy)
	}
	return l
}

// Addr returns where the caller connects.
func (l *Link) Addr() string { return l.proxies[0].Listen }

// Damage spoils a link until mend is called.
type Damage func(*Link) (mend func() error)

// The kinds of damage that need no figure.
var (
	// Reset breaks each connection as soon as it carries a reply.
	Reset = poison(&toxics.ResetToxic{}, replies)
	// BlackHole swallows all traffic in silence. Mending it breaks the connections.
	BlackHole = poison(&toxics.TimeoutToxic{}, requests, replies)
	// Partition is a black hole from which the traffic comes out, late, when it is mended.
	Partition = Latency(time.Hour)
	// LoseCommitReplies breaks a MySQL connection in place of confirming a write that has committed.
	LoseCommitReplies = poison(&lostCommit{}, replies)
)

// Latency delays each direction by about delay.
func Latency(delay time.Duration) Damage {
	return poison(&toxics.LatencyToxic{Latency: delay.Milliseconds(), Jitter: delay.Milliseconds() / 2},
		requests, replies)
}

// Cut closes all connections and refuses new ones, as a dead server does.
func Cut(l *Link) (mend func() error) {
	for _, proxy := range l.proxies {
		proxy.Stop()
	}
	return func() (err error) {
		for _, proxy := range l.proxies {
			err = errors.Join(err, proxy.Start())
		}
		return err
	}
}

// Redirect closes a link's connections, and sends new ones to another server.
func Redirect(addr string) Damage {
	return func(l *Link) (mend func() error) {
		proxy := l.proxies[0]
		usual := proxy.Upstream
		sendTo := func(upstream string) error {
			return proxy.Update(&toxiproxy.Proxy{Listen: proxy.Listen, Upstream: upstream, Enabled: true})
		}
		err := sendTo(addr)
		return func() error { return errors.Join(err, sendTo(usual)) }
	}
}

// On damages several links at once. Its mend may be called more than once.
func (d Damage) On(links ...*Link) (mend func() error) {
	var mends []func() error
	for _, link := range links {
		mends = append(mends, d(link))
	}
	return sync.OnceValue(func() (err error) {
		for _, mend := range mends {
			err = errors.Join(err, mend())
		}
		return err
	})
}

// direction is toxiproxy's name for one half of a connection.
type direction string

const (
	requests direction = "upstream"
	replies  direction = "downstream"
)

func poison(toxic toxics.Toxic, directions ...direction) Damage {
	return func(l *Link) (mend func() error) {
		set := func(toxic toxics.Toxic) {
			for _, d := range directions {
				for _, s := range l.switches[d] {
					s.set(toxic)
				}
			}
		}
		set(toxic)
		return func() error {
			set(new(toxics.NoopToxic))
			return nil
		}
	}
}

// install adds a registered toxic to a proxy that has no connection yet.
func install[Toxic toxics.Toxic](t testing.TB, proxy *toxiproxy.Proxy, kind string, d direction) Toxic {
	added, err := proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q}`, kind, d)))
	require.NoError(t, err)
	return added.Toxic.(Toxic)
}

func freePort(t testing.TB) int {
	port, err := process.FreePort()
	require.NoError(t, err)
	return port
}
