package group

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/testenv"
)

// Network is a bridge in the test's own namespace. Each member is plugged into both.
type Network struct {
	name   string
	subnet int
}

var (
	// Clients carries the proxy's connections.
	Clients = Network{"clients", 1}
	// Peers carries all that the members send each other.
	Peers = Network{"peers", 2}

	networks = []Network{Clients, Peers}
)

const bridgeHost = 254

func (n Network) ip(host int) string   { return fmt.Sprintf("10.0.%d.%d", n.subnet, host) }
func (n Network) port(host int) string { return fmt.Sprint(n.name, host) }

var bridges sync.Once

// LayNetwork comes before any server starts, since even loopback is down. It changes no network that is in use.
func LayNetwork(t testing.TB) {
	bridges.Do(func() {
		interfaces, err := net.Interfaces()
		require.NoError(t, err)
		require.False(t, slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }),
			"a group needs an empty network namespace: use `make e2e-failover`")
		run(t, "ip link set lo up")
		for _, n := range networks {
			run(t, "ip link add %s up type bridge", n.name)
		}
		run(t, "ip address add %s/24 dev %s", Clients.ip(bridgeHost), Clients.name)
	})
}

// host is a network namespace. It has no name, so it ends with the process that holds it.
type host struct {
	number int
	holder *process.Process
}

func newHost(t testing.TB, number int) host {
	holder, err := process.Start(process.Config{
		Path: "unshare", Args: []string{"--net", "sleep", "infinity"}, Log: filepath.Join(t.TempDir(), "holder.log"),
	})
	require.NoError(t, err)
	t.Cleanup(holder.Kill)
	testenv.Await(t, "a new namespace", func() bool { return commandOf(holder) == "sleep" })
	h := host{number, holder}
	inside := "nsenter " + strings.Join(h.entry(), " ")
	run(t, "%s ip link set lo up", inside)
	for _, n := range networks {
		run(t, "ip link add %s up master %s type veth peer name %[2]s netns %d", n.port(number), n.name, holder.Pid())
		t.Cleanup(func() { run(t, "ip link delete %s", n.port(number)) }) // the kernel would, but too late for the next test
		run(t, "%s ip address add %s/24 dev %s", inside, n.ip(number), n.name)
		run(t, "%s ip link set %s up", inside, n.name)
	}
	return h
}

// entry returns the arguments with which nsenter runs a program on the host.
func (h host) entry() []string { return []string{"--net", "--target", strconv.Itoa(h.holder.Pid())} }

// CutOff drops the host's packets in silence, until mend is called.
func (h host) CutOff(t testing.TB, from ...Network) (mend func()) {
	for _, n := range from {
		run(t, "ip link set %s nomaster", n.port(h.number))
	}
	return func() {
		for _, n := range from {
			run(t, "ip link set %s master %s", n.port(h.number), n.name)
		}
	}
}

func commandOf(p *process.Process) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", p.Pid()))
	return strings.TrimSpace(string(name))
}

func run(t testing.TB, format string, args ...any) {
	words := strings.Fields(fmt.Sprintf(format, args...))
	output, err := exec.Command(words[0], words[1:]...).CombinedOutput()
	require.NoError(t, err, "%s: %s", words, output)
}
