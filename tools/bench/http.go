package bench

import (
	"context"
	"fmt"
	"maps"
	"net/http"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/overhttp"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/tools/textbook"
)

// gateway is for the scenarios whose contender has one.
func (t *trial) gateway() stack.Info { return t.system.(*ours).stack.Info() }

// viaHTTP is a system whose buyers call through its gateway.
type viaHTTP struct {
	system
	conn *overhttp.Conn
}

func (v viaHTTP) orders() orderv1.OrderServiceClient { return orderv1.NewOrderServiceClient(v.conn) }

func (t *trial) httpWins(ctx context.Context) (run, error) {
	conn := overhttp.New(t.gateway().GatewayAddr, t.gateway().Keys.Backend)
	defer conn.Close()
	t.system = viaHTTP{t.system, conn}
	return t.wins(ctx)
}

func (t *trial) httpReads(ctx context.Context) (run, error) {
	ids, err := t.openSales(ctx, 1, endless)
	if err != nil {
		return run{}, err
	}
	return t.visit(ctx, t.gateway().GatewayAddr, ids[0])
}

// withEmptyHandler has that process measured in the gateway's place.
type withEmptyHandler struct {
	system
	handler *process.Server
}

func (w withEmptyHandler) pids() map[string]int {
	pids := maps.Clone(w.system.pids())
	pids[gatewayProcess] = w.handler.Pid()
	return pids
}

func (t *trial) emptyReads(ctx context.Context) (run, error) {
	handler, err := textbook.StartEmptyHandler(ctx, t.bed.program, t.bed.logDir())
	if err != nil {
		return run{}, err
	}
	defer handler.Kill()
	t.system = withEmptyHandler{t.system, handler}
	return t.visit(ctx, handler.Addr(), 1)
}

// visit has callers without a credential read one voucher.
func (t *trial) visit(ctx context.Context, addr string, voucherID int64) (run, error) {
	conn, path := overhttp.New(addr, ""), fmt.Sprint("/v1/vouchers/", voucherID)
	defer conn.Close()
	read := func(pace load.Config) (*load.Result, error) {
		return t.drive(ctx, pace, []reason.Reason{load.OK}, func(ctx context.Context, _ int) error {
			_, err := conn.Do(ctx, http.MethodGet, path, nil)
			return err
		})
	}
	if _, err := read(load.Config{Callers: t.Callers, Duration: t.warmUpTime()}); err != nil {
		return run{}, fmt.Errorf("warm up: %w", err)
	}
	return t.observe(ctx, func() (*load.Result, error) {
		return read(load.Config{Callers: t.Callers, Duration: t.Duration, Finished: &t.finished})
	})
}
