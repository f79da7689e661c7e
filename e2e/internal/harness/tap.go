package harness

import (
	"io"
	"net"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

const (
	packetHeaderBytes = 4 // three of length, least significant first, and a sequence number
	queryCommand      = 3
)

// TappedDatabase returns the DSN of a new, empty database. Each statement that
// is sent through this DSN waits until before has seen it and returned.
func TappedDatabase(t testing.TB, keyspace testenv.Keyspace, before func(statement string)) string {
	t.Helper()
	return Tap(t, testenv.DatabaseFor(t, keyspace), func(statement string) bool {
		before(statement)
		return true
	})
}

// Tap returns another DSN for a database. A statement that does not pass is lost with its connection.
func Tap(t testing.TB, dsn string, passes func(statement string) bool) string {
	t.Helper()
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	server := config.Addr
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(conn, server, passes)
		}
	}()
	config.Addr = listener.Addr().String()
	return config.FormatDSN()
}

// relay passes an error on as the network would: by closing the connection.
func relay(caller net.Conn, serverAddr string, passes func(string) bool) {
	defer caller.Close()
	server, err := net.Dial("tcp", serverAddr)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(caller, server)
		caller.Close()
	}()
	for {
		header := make([]byte, packetHeaderBytes)
		if _, err := io.ReadFull(caller, header); err != nil {
			return
		}
		body := make([]byte, int(header[0])|int(header[1])<<8|int(header[2])<<16)
		if _, err := io.ReadFull(caller, body); err != nil {
			return
		}
		if header[3] == 0 && len(body) > 0 && body[0] == queryCommand && !passes(string(body[1:])) {
			return
		}
		if _, err := server.Write(append(header, body...)); err != nil {
			return
		}
	}
}
