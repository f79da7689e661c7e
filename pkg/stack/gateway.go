package stack

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/local/process"
)

func (s *Stack) startGateway(ctx context.Context) error {
	if !s.cfg.Gateway {
		return nil
	}
	planned, err := planService(s.cfg, "gateway-svc", 1, 50080, 9080)
	if err == nil {
		_, err = os.Stat(planned[0].path)
	}
	if err != nil {
		s.cfg.Logger.Warn("going on without the gateway", "cause", err)
		return nil
	}
	s.info.GatewayAddr, s.info.GatewayMetricsAddr = process.Addr(planned[0].port), process.Addr(planned[0].metricsPort)
	return s.startReplicas(ctx, planned, replica.probeHTTP, s.cfg.GatewayArgs, slices.Concat([]string{
		"SECKILL_PUBLIC_KEY=" + s.info.Keys.Public,
		"SECKILL_PAGES=console,till,drop",
		"SECKILL_ORDER_ADDRS=" + strings.Join(s.info.OrderAddrs, ","),
		"SECKILL_VOUCHER_ADDRS=" + strings.Join(s.info.VoucherAddrs, ","),
	}, s.cfg.GatewayEnv))
}

func (r replica) probeHTTP(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+process.Addr(r.probePort)+"/readyz", nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
