// Package hmdp serves the four voucher routes of the Java application hmdp, in its envelope and with its messages.
package hmdp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/gateway-svc/internal/upstream"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	// pageTimeout is within the 2 s after which hmdp's pages give up, and show no message.
	pageTimeout = 1800 * time.Millisecond
	maxListed   = 10_000
)

// Config holds the flags.
type Config struct {
	Enabled bool   `name:"hmdp" help:"Also serve hmdp's four voucher routes. It needs --public-key."`
	Zone    string `name:"hmdp-zone" default:"Asia/Shanghai" help:"The zone of their times, which name none."`
}

type server struct {
	vouchers voucherv1.VoucherServiceClient
	orders   orderv1.OrderServiceClient
	zone     *time.Location
	visitor  upstream.Credential
	lists    upstream.Cache[int64, json.RawMessage] // by shop
}

// handler returns the envelope's data.
type handler func(ctx context.Context, w http.ResponseWriter, r *http.Request) (json.RawMessage, error)

// Register adds the routes to mux.
func Register(mux *http.ServeMux, config Config, services upstream.Services, limits route.Limits) error {
	zone, err := time.LoadLocation(config.Zone)
	if err != nil {
		return fmt.Errorf("--hmdp-zone must be a name such as Asia/Shanghai: %w", err)
	}
	s := &server{
		vouchers: voucherv1.NewVoucherServiceClient(services.Vouchers),
		orders:   orderv1.NewOrderServiceClient(services.Orders),
		zone:     zone, visitor: services.Visitor,
	}
	mux.Handle("POST /voucher",
		enveloped(route.New("hmdp.AddVoucher", limits.MaxCalls, limits.Timeout), s.add(ordinary)))
	mux.Handle("POST /voucher/seckill",
		enveloped(route.New("hmdp.AddSeckillVoucher", limits.MaxCalls, limits.Timeout), s.add(seckill)))
	mux.Handle("GET /voucher/list/{shopId}",
		enveloped(route.New("hmdp.ListVouchers", limits.MaxCalls, pageTimeout), s.list))
	mux.Handle("POST /voucher-order/seckill/{id}",
		enveloped(route.New("hmdp.PlaceOrder", limits.MaxCalls, pageTimeout), s.buy))
	return nil
}

func asCaller(ctx context.Context, r *http.Request) (context.Context, error) {
	return upstream.Credential(r.Header.Get("Authorization")).Present(ctx)
}

func pathID(r *http.Request, name string) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue(name), 10, 64)
	if err != nil || id < 1 {
		return 0, reason.Invalid(name, "must be a positive id, not %.40q", r.PathValue(name))
	}
	return id, nil
}

func (s *server) buy(ctx context.Context, _ http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
	ctx, credentialErr := asCaller(ctx, r)
	id, idErr := pathID(r, "id")
	if err := cmp.Or(credentialErr, idErr); err != nil {
		return nil, err
	}
	reply, err := s.orders.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{VoucherId: id})
	if err != nil {
		return nil, err
	}
	return json.Marshal(strconv.FormatInt(reply.GetOrder().GetId(), 10)) // the page's JavaScript would round a number
}

func (s *server) add(kind kind) handler {
	return func(ctx context.Context, w http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
		ctx, err := asCaller(ctx, r)
		if err != nil {
			return nil, err
		}
		body, err := route.ReadBody(w, r)
		if err != nil {
			return nil, err
		}
		asked, err := parseVoucher(body, kind, s.zone)
		if err != nil {
			return nil, err
		}
		reply, err := s.vouchers.CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{Voucher: asked})
		if err != nil {
			return nil, err
		}
		return json.Marshal(reply.GetVoucher().GetId())
	}
}

// list ignores the token that the pages send with every request, since it may have expired.
func (s *server) list(ctx context.Context, _ http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
	ctx, credentialErr := s.visitor.Present(ctx)
	shopID, idErr := pathID(r, "shopId")
	if err := cmp.Or(credentialErr, idErr); err != nil {
		return nil, err
	}
	return s.lists.Get(ctx, shopID, func(ctx context.Context) (json.RawMessage, error) {
		listed := []voucher{}
		request := &voucherv1.ListVouchersRequest{ShopId: shopID, PageSize: page.MaxSize}
		vouchers := page.Items(ctx, s.vouchers.ListVouchers, request, &request.PageToken, (*voucherv1.ListVouchersResponse).GetVouchers)
		for v, err := range vouchers {
			switch {
			case err != nil:
				return nil, err
			case len(v.GetVariants()) > 0: // hmdp's pages could not name one
			case len(listed) == maxListed:
				return nil, reason.Invalid("shopId", "has over %d listed vouchers; hide the old ones", maxListed)
			default:
				listed = append(listed, describe(v, s.zone))
			}
		}
		slices.Reverse(listed) // hmdp has the oldest first
		return json.Marshal(listed)
	})
}
