// Command gateway-svc serves the public API as HTTP and JSON, and the web pages. It keeps no state and decides
// nothing: each call goes to its service with the caller's own credential.
package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/seckill/seckill/gateway-svc/internal/hmdp"
	"github.com/seckill/seckill/gateway-svc/internal/pages"
	"github.com/seckill/seckill/gateway-svc/internal/rest"
	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/gateway-svc/internal/serve"
	"github.com/seckill/seckill/gateway-svc/internal/upstream"
	"github.com/seckill/seckill/internal/cli"
	"github.com/seckill/seckill/internal/heap"
)

func main() {
	cli.MainWithoutDatabase[gateway](cli.Program{
		Name:        "gateway-svc",
		Description: "Serves the public API as HTTP and JSON.",
		Port:        "50080",
		MetricsPort: "9080",
	})
}

type gateway struct {
	Server    serve.Config `embed:"" group:"Serving"`
	Limits    route.Limits `embed:"" group:"Serving"`
	Vouchers  cli.Upstream `embed:"" group:"voucher-svc" prefix:"voucher-"`
	Orders    cli.Upstream `embed:"" group:"order-svc" prefix:"order-"`
	PublicKey string       `group:"Visitors" placeholder:"KEY" help:"One of the services' --public-keys. With it, anyone may read the vouchers that are not hidden."`
	Pages     pages.Config `embed:"" group:"Pages"`
	Hmdp      hmdp.Config  `embed:"" group:"hmdp"`
}

func (g gateway) Run(ctx context.Context) error {
	heap.PadForConnections()
	visitor, err := upstream.VisitorCredential(g.PublicKey)
	if err := cmp.Or(err, g.Limits.Check()); err != nil {
		return err
	}
	vouchers, err := g.Vouchers.Dial("voucher", "")
	if err != nil {
		return err
	}
	defer vouchers.Close()
	orders, err := g.Orders.Dial("order", "")
	if err != nil {
		return err
	}
	defer orders.Close()
	services := upstream.Services{Vouchers: vouchers, Orders: orders, Visitor: visitor}

	streams, endStreams := context.WithCancel(context.WithoutCancel(ctx))
	defer endStreams()
	api, err := rest.New(streams, services, g.Limits)
	if err != nil {
		return err
	}
	others := http.NewServeMux()
	others.HandleFunc("GET /openapi.json", rest.ServeOpenAPI)
	if err := pages.Register(others, g.Pages, g.Limits); err != nil {
		return err
	}
	if g.Hmdp.Enabled {
		if visitor == "" {
			return errors.New("--hmdp needs --public-key, since hmdp lists vouchers to anyone")
		}
		if err := hmdp.Register(others, g.Hmdp, services, g.Limits); err != nil {
			return err
		}
	}
	return serve.Run(ctx, g.Server, endStreams, rest.Beside(api, others))
}
