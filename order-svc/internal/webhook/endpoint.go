package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	maxResponseBytes = 64 << 10
	maxRetryAfter    = 24 * time.Hour
)

// ID names an endpoint without showing its URL.
type ID string

// Endpoint is one of the shop's receivers.
type Endpoint struct {
	ID ID
	// Origin is the URL's scheme and host.
	Origin string

	url     string
	signers []*standard.Webhook
	client  *http.Client

	accepted, failed prometheus.Counter
}

func newEndpoint(id ID, address *url.URL, signers []*standard.Webhook, timeout time.Duration) *Endpoint {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 2 * inFlight // for new events and for retries
	transport.MaxResponseHeaderBytes = maxResponseBytes
	transport.DisableCompression = true
	// Over HTTP/2 a request that times out leaves its connection in use. Only a ping finds that a NAT has dropped it.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: timeout, PingTimeout: timeout}
	return &Endpoint{
		ID: id, Origin: address.Scheme + "://" + address.Host, url: address.String(), signers: signers,
		client: &http.Client{
			Transport: transport, Timeout: timeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		accepted: attempts.WithLabelValues(string(id), "accepted"),
		failed:   attempts.WithLabelValues(string(id), "failed"),
	}
}

// Message is an event on its way to an endpoint.
type Message struct {
	ID       string
	OrderID  int64
	Body     []byte
	Attempts int
	// DueTime is set once it has been refused.
	DueTime time.Time
}

// answer is what became of a message. The zero value stands for one that was not sent.
type answer struct {
	accepted   bool
	failure    string
	gone       bool
	retryAfter time.Duration
}

func (e *Endpoint) send(ctx context.Context, m Message) answer {
	response, err := e.post(ctx, m)
	if err != nil {
		if ctx.Err() != nil { // this replica is stopping, through no fault of the endpoint
			return answer{}
		}
		if withURL, is := errors.AsType[*url.Error](err); is {
			err = withURL.Err
		}
		e.failed.Inc()
		return answer{failure: fmt.Sprintf("%.200s", strings.ToValidUTF8(err.Error(), "?"))}
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxResponseBytes) // only so that the connection can be used again
	if response.StatusCode/100 == 2 {
		e.accepted.Inc()
		return answer{accepted: true}
	}
	e.failed.Inc()
	return answer{
		failure:    "HTTP " + strconv.Itoa(response.StatusCode),
		gone:       response.StatusCode == http.StatusGone,
		retryAfter: parseRetryAfter(response.Header.Get("Retry-After")),
	}
}

func (e *Endpoint) post(ctx context.Context, m Message) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(m.Body))
	if err != nil {
		return nil, err
	}
	now, signatures := time.Now(), make([]string, len(e.signers))
	for i, signer := range e.signers {
		if signatures[i], err = signer.Sign(m.ID, now, m.Body); err != nil {
			return nil, err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "seckill")
	request.Header.Set(standard.HeaderWebhookID, m.ID)
	request.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standard.HeaderWebhookSignature, strings.Join(signatures, " "))
	// This lets net/http send it again if an idle connection turns out to be closed. A nil header is not sent.
	request.Header["Idempotency-Key"] = nil
	return e.client.Do(request)
}

// parseRetryAfter reads both of the header's forms, seconds and a date. Anything else is 0.
func parseRetryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32)
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}
