// Package target connects a command to a deployment: the local stack, or any
// other by its addresses.
package target

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/tlsfiles"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

// DefaultDir is where `make run` keeps its stack.
const DefaultDir = ".seckill"

// Deployment is embedded by a command that calls the services. Its Provide methods
// let the command's Run methods take a client.
type Deployment struct {
	Dir          string         `env:"SECKILL_DIR" placeholder:"DIR" help:"The local stack's directory; .seckill unless addresses are given."`
	OrderAddrs   []string       `env:"SECKILL_ORDER_ADDRS" placeholder:"HOST:PORT" help:"The order-svc replicas, or one dns:///host:port name."`
	VoucherAddrs []string       `env:"SECKILL_VOUCHER_ADDRS" placeholder:"HOST:PORT" help:"The voucher-svc replicas, or one dns:///host:port name."`
	Key          string         `env:"SECKILL_KEY" help:"A key or a buyer's token; for the local stack, its admin key by default."`
	TLS          bool           `env:"SECKILL_TLS" help:"Use TLS, and trust the system's authorities."`
	TLSCA        string         `name:"tls-ca" env:"SECKILL_TLS_CA" placeholder:"FILE" help:"Use TLS, and trust these authorities."`
	ClientCert   string         `env:"SECKILL_CLIENT_CERT" and:"client" placeholder:"FILE" help:"Use TLS, and present this certificate."`
	ClientKey    string         `env:"SECKILL_CLIENT_KEY" and:"client" placeholder:"FILE" help:"The certificate's private key."`
	Timeout      input.Duration `env:"SECKILL_TIMEOUT" default:"30s" help:"How long one call may take."`

	// Retry turns on the retry policy of package client.
	Retry bool `kong:"-"`
}

// ProvideOrders connects to order-svc.
func (d *Deployment) ProvideOrders() (orderv1.OrderServiceClient, error) {
	info, err := d.locate()
	if err != nil {
		return nil, err
	}
	conn, err := d.dial("--order-addrs", info.OrderAddrs, info.Keys.Admin)
	return orderv1.NewOrderServiceClient(conn), err
}

// ProvideVouchers connects to voucher-svc.
func (d *Deployment) ProvideVouchers() (voucherv1.VoucherServiceClient, error) {
	info, err := d.locate()
	if err != nil {
		return nil, err
	}
	conn, err := d.dial("--voucher-addrs", info.VoucherAddrs, info.Keys.Admin)
	return voucherv1.NewVoucherServiceClient(conn), err
}

// locate never mixes the two sources: a local key is not sent elsewhere,
// and a command meant for the local stack does not reach production.
func (d *Deployment) locate() (stack.Info, error) {
	if len(d.OrderAddrs)+len(d.VoucherAddrs) > 0 {
		if d.Dir != "" {
			return stack.Info{}, errors.New(
				"both --dir and addresses are set; keep one, and check the SECKILL_ variables")
		}
		return stack.Info{OrderAddrs: d.OrderAddrs, VoucherAddrs: d.VoucherAddrs}, nil
	}
	info, err := stack.Read(cmp.Or(d.Dir, DefaultDir))
	if errors.Is(err, stack.ErrNotRunning) {
		err = fmt.Errorf(
			"%w; start one with `seckillctl up`, or give --dir, or --order-addrs, --voucher-addrs and --key", err)
	}
	return info, err
}

// dial's connection lasts as long as the command's process.
func (d *Deployment) dial(flag string, addrs []string, defaultKey string) (*grpc.ClientConn, error) {
	if len(addrs) == 0 {
		return nil, fmt.Errorf("this command also needs %s", flag)
	}
	key := cmp.Or(strings.TrimPrefix(strings.TrimSpace(d.Key), "Bearer "), defaultKey)
	if key == "" {
		return nil, fmt.Errorf("%s needs --key, or SECKILL_KEY", flag)
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("--key holds a character that is not printable ASCII; copy it again")
	}
	security, err := tlsfiles.Load(d.TLSCA, d.ClientCert, d.ClientKey)
	if err != nil {
		return nil, fmt.Errorf("load the TLS files: %w", err)
	}
	if security == nil && d.TLS {
		security = &tls.Config{}
	}
	conn, err := client.Dial(client.Config{Addrs: addrs, Credential: key, TLS: security, Retry: d.Retry},
		grpc.WithUnaryInterceptor(d.intercept))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return conn, nil
}

// intercept bounds a call that has no deadline of its own, and explains its error.
func (d *Deployment) intercept(
	ctx context.Context, method string, request, response any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker,
	options ...grpc.CallOption,
) error {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(d.Timeout))
		defer cancel()
	}
	return output.Explain(invoke(ctx, method, request, response, conn, options...))
}
