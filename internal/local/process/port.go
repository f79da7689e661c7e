package process

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"syscall"
)

// FreePort draws from below the ports that Linux and macOS give to outgoing
// connections, one of which could otherwise take the port of a restarting server.
const (
	firstPort = 15000
	lastPort  = 29999
	portDraws = 1000
)

// claims keeps the sockets that mark ports as ours from the garbage collector.
var claims sync.Map

// FreePort returns a loopback TCP port that nothing listens on. While this
// process lives, no call in any process returns that port again: the UDP port
// of the same number is held as a claim.
func FreePort() (int, error) {
	var err error
	for range portDraws {
		port := firstPort + rand.IntN(lastPort-firstPort+1)
		err = claim(port)
		if err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free port from %d to %d: %w", firstPort, lastPort, err)
}

func claim(port int) error {
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(loopback(port)))
	if err != nil {
		return err
	}
	if err := CheckPort(port); err != nil {
		_ = socket.Close()
		return err
	}
	claims.Store(port, socket)
	return nil
}

// CheckPort fails if a server could not listen on the loopback port now.
func CheckPort(port int) error {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(loopback(port)))
	if err != nil {
		return err
	}
	defer listener.Close()
	socket, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	// A child that is being forked holds a copy of the socket, which would outlive Close and go on listening.
	return socket.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
}

// Addr returns the loopback address with the given port.
func Addr(port int) string { return loopback(port).String() }

func loopback(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))
}
