package textbook

import (
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/seckill/seckill/internal/local/process"
)

type emptyHandlerCommand struct {
	Port int `required:"" help:"The loopback port to listen on."`
}

func (c *emptyHandlerCommand) Run(ctx context.Context) error {
	server := http.Server{
		Addr: process.Addr(c.Port), Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	return server.ListenAndServe()
}

// StartEmptyHandler runs an HTTP server that does nothing: the ceiling that net/http and a load generator set.
func StartEmptyHandler(ctx context.Context, program, logDir string) (*process.Server, error) {
	port, err := process.FreePort()
	if err != nil {
		return nil, err
	}
	return startListening(ctx, port, process.Config{
		Path: program, Args: []string{"textbook", "empty-handler", "--port=" + strconv.Itoa(port)},
		Env: os.Environ(), Log: filepath.Join(logDir, "empty-handler.log"),
	})
}

func startListening(ctx context.Context, port int, child process.Config) (*process.Server, error) {
	return process.StartServer(ctx, child, port, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", process.Addr(port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
