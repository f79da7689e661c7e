package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/webhooksecret"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/events"
)

const (
	maxBodyBytes = 1 << 20
	readTimeout  = 10 * time.Second
)

type listen struct {
	Listen string `default:"127.0.0.1:50090" placeholder:"HOST:PORT" help:"Where to listen."`
	Secret string `env:"SECKILL_WEBHOOK_SECRET" help:"The endpoint's whsec_... Without it, one is made and printed."`
}

func (c *listen) Run(ctx context.Context, out output.Printer) error {
	shownSecret := "..."
	if c.Secret == "" {
		c.Secret = webhooksecret.New()
		shownSecret = c.Secret
	}
	verifier, err := webhooksecret.Parse(c.Secret)
	if err != nil {
		return fmt.Errorf("--secret %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	output.Note(
		"Listening. Start order-svc, or `make run`, "+
			"with:\n  SECKILL_WEBHOOK_URLS=http://%s SECKILL_WEBHOOK_SECRETS=%s", listener.Addr(), shownSecret)

	server := http.Server{Handler: &receiver{verifier: verifier, out: out}, ReadTimeout: readTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

type receiver struct {
	verifier *standard.Webhook
	out      output.Printer
	printing sync.Mutex
}

func (r *receiver) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	event, err := r.verify(http.MaxBytesReader(response, request.Body, maxBodyBytes), request.Header)
	r.printing.Lock()
	defer r.printing.Unlock()
	if err != nil {
		output.Note("Refused a request: %s", output.Text(err.Error()))
		response.WriteHeader(http.StatusBadRequest)
	} else if r.out.Print(event, events.Line(event)) != nil {
		response.WriteHeader(http.StatusInternalServerError)
	}
}

func (r *receiver) verify(from io.Reader, header http.Header) (*orderv1.OrderEvent, error) {
	body, err := io.ReadAll(from)
	if err != nil {
		return nil, err
	}
	if err := r.verifier.Verify(body, header); err != nil {
		return nil, err
	}
	var payload struct {
		Data json.RawMessage `json:"data"`
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return nil, err
	}
	event := &orderv1.OrderEvent{}
	return event, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(payload.Data, event)
}
