package textbook

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
)

// StagedPrefix marks a request id as staged. At each [Step], a staged call posts
// an [Event] to [Config.Director] and waits for the answer, as at a breakpoint.
// Other calls never pause.
const StagedPrefix = "staged-"

// Step is a point in a purchase. Its text says what has just happened.
type Step string

// The steps. A technique passes only those that apply to it.
const (
	Locked       Step = "takes the lock"
	Counted      Step = "counts orders"
	ReadStock    Step = "reads the stock"
	Decremented  Step = "takes a unit"
	Inserted     Step = "inserts an order"
	CheckedOwner Step = "finds the lock its own"
	Unlocked     Step = "unlocks"
)

// Event is a staged call's report of a step, sent as JSON.
type Event struct {
	RequestID string `json:"request_id"`
	Step      Step   `json:"step"`
	Found     *int64 `json:"found,omitempty"` // the number that the step read
}

type directorURL string

func (p *purchase) reached(ctx context.Context, step Step) {
	if p.director != "" {
		p.report(ctx, Event{RequestID: p.requestID, Step: step})
	}
}

func (p *purchase) found(ctx context.Context, step Step, number int64) {
	if p.director != "" {
		p.report(ctx, Event{RequestID: p.requestID, Step: step, Found: new(number)})
	}
}

func (p *purchase) report(ctx context.Context, event Event) {
	if err := p.director.post(ctx, event); err != nil {
		slog.Warn("cannot reach the director", "error", err)
	}
}

func (url directorURL) post(ctx context.Context, event Event) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(url), bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
