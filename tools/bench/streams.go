package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	gatewayProcess = "gateway-svc-1"
	// The longest rules, and a stock that keeps changing, fill a stalled stream's buffers within so many runs' time.
	longestRules, streamRuns = 4096, 7
	streamSaleRate           = 20
	stalledBufferBytes       = 4 << 10
	concurrentOpenings       = 64
)

// httpStreams has visitors watch a sale. Every other one stops reading once its stream has begun.
func (t *trial) httpStreams(ctx context.Context) (run, error) {
	ids, err := t.openSales(ctx, 1, endless)
	if err != nil {
		return run{}, err
	}
	if _, err := voucherv1.NewVoucherServiceClient(t.system.(*ours).voucherAdmin).UpdateVoucher(ctx,
		&voucherv1.UpdateVoucherRequest{
			Voucher:    &voucherv1.Voucher{Id: ids[0], Rules: strings.Repeat("r", longestRules)},
			UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"rules"}},
		}); err != nil {
		return run{}, err
	}
	watching, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var cutOff atomic.Int64
	r, err := t.observe(ctx, func() (*load.Result, error) {
		var opening errgroup.Group
		opening.SetLimit(concurrentOpenings)
		for i := range t.Streams {
			opening.Go(func() error {
				stalls := i%2 == 0
				stream, err := openStream(watching, t.gateway().GatewayAddr,
					fmt.Sprintf("/v1/vouchers/%d/watch", ids[0]), "", stalls)
				if err == nil && !stalls {
					go func() {
						_, _ = io.Copy(io.Discard, stream)
						cutOff.Add(1)
					}()
				}
				return err
			})
		}
		if err := opening.Wait(); err != nil {
			return nil, fmt.Errorf("open a stream: %w", err)
		}
		pace := load.Config{Callers: t.Callers, Duration: streamRuns * t.Duration, Rate: streamSaleRate}
		return t.send(ctx, crowd{pace: pace, vouchers: ids, expected: []reason.Reason{load.OK}})
	})
	if err != nil {
		return run{}, err
	}
	if lost := cutOff.Load(); lost > 0 {
		return run{}, fmt.Errorf("%d streams that were being read have ended", lost)
	}
	r.Figures[gatewayPeak] = r.Processes[gatewayProcess].PeakMiB
	return r, nil
}

// openStream returns the body of a stream that has begun, and is closed when ctx ends. The token may be empty.
func openStream(ctx context.Context, addr, path, token string, stalls bool) (io.Reader, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if stalls {
		if err := conn.(*net.TCPConn).SetReadBuffer(stalledBufferBytes); err != nil {
			return nil, err
		}
	}
	defer time.AfterFunc(settleTimeout, func() { _ = conn.Close() }).Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+path, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // closed with the connection
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the gateway answered %q", response.Status)
	}
	return response.Body, nil
}
