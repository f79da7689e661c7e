package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/process"
)

var proxyServer = toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())

// Link is the network between one caller and one dependency. It takes one Damage at a time.
type Link struct {
	Name    string
	proxies []*toxiproxy.Proxy // one for each of the dependency's servers
}

func newLink(t testing.TB, name string, upstreams ...string) *Link {
	l := &Link{Name: name}
	for _, upstream := range upstreams {
		proxy := toxiproxy.NewProxy(proxyServer, name, process.Addr(freePort(t)), upstream)
		require.NoError(t, proxy.Start())
		t.Cleanup(proxy.Stop)
		l.proxies = append(l.proxies, proxy)
	}
	return l
}

// Addr returns where the caller connects.
func (l *Link) Addr() string { return l.proxies[0].Listen }

// Damage spoils a link until mend is called.
type Damage func(*Link) (mend func() error, err error)

// The kinds of damage that need no figure.
var (
	// Reset breaks each connection as soon as it carries a reply.
	Reset = poison("reset_peer", &toxics.ResetToxic{}, replies)
	// BlackHole swallows all traffic in silence. Mending it breaks the connections.
	BlackHole = poison("timeout", &toxics.TimeoutToxic{}, requests, replies)
	// Partition is a black hole from which the traffic comes out, late, when it is mended.
	Partition = Latency(time.Hour)
	// LoseCommitReplies breaks a MySQL connection in place of confirming a write that has committed.
	LoseCommitReplies = poison("lost_commit", &lostCommit{}, replies)
)

// Latency delays each direction by about delay.
func Latency(delay time.Duration) Damage {
	return poison("latency", &toxics.LatencyToxic{Latency: delay.Milliseconds(), Jitter: delay.Milliseconds() / 2}, requests, replies)
}

// Cut closes all connections and refuses new ones, as a dead server does.
func Cut(l *Link) (mend func() error, err error) {
	for _, proxy := range l.proxies {
		proxy.Stop()
	}
	return func() (err error) {
		for _, proxy := range l.proxies {
			err = errors.Join(err, proxy.Start())
		}
		return err
	}, nil
}

// On damages several links at once. Its mend may be called more than once.
func (d Damage) On(links ...*Link) (mend func() error, err error) {
	var mends []func() error
	for _, link := range links {
		mend, err := d(link)
		if err != nil {
			return nil, err
		}
		mends = append(mends, mend)
	}
	return sync.OnceValue(func() (err error) {
		for _, mend := range mends {
			err = errors.Join(err, mend())
		}
		return err
	}), nil
}

// direction is toxiproxy's name for one half of a connection.
type direction string

const (
	requests direction = "upstream"
	replies  direction = "downstream"
)

func poison(kind string, toxic toxics.Toxic, directions ...direction) Damage {
	return func(l *Link) (mend func() error, err error) {
		each := func(do func(*toxiproxy.ToxicCollection, string, direction) error) (err error) {
			for _, proxy := range l.proxies {
				for _, d := range directions {
					err = errors.Join(err, do(proxy.Toxics, kind+" "+string(d), d))
				}
			}
			return err
		}
		add := func(chain *toxiproxy.ToxicCollection, name string, d direction) error {
			spec, err := json.Marshal(toxics.ToxicWrapper{Toxic: toxic, Name: name, Type: kind, Stream: string(d), Toxicity: 1})
			if err == nil {
				_, err = chain.AddToxicJson(bytes.NewReader(spec))
			}
			return err
		}
		remove := func(chain *toxiproxy.ToxicCollection, name string, _ direction) error {
			return chain.RemoveToxic(context.Background(), name)
		}
		return func() error { return each(remove) }, each(add)
	}
}

func freePort(t testing.TB) int {
	port, err := process.FreePort()
	require.NoError(t, err)
	return port
}
