package api

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/terms"
	"github.com/seckill/seckill/order-svc/internal/webhook"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// WebhookEncoder returns what makes a webhook's body.
func WebhookEncoder(cache *terms.Cache) webhook.Encoder {
	return func(ctx context.Context, e order.Event) ([]byte, error) {
		found, err := cache.Of(ctx, e.Order.Entry)
		if err != nil {
			return nil, err
		}
		return webhookBody(e, found[e.Order.TermsKey()])
	}
}

func webhookBody(e order.Event, sold *order.Terms) ([]byte, error) {
	event := eventToProto(e, sold)
	data, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(event)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Type      string          `json:"type"`
		Timestamp time.Time       `json:"timestamp"`
		Data      json.RawMessage `json:"data"`
	}{
		"order." + strings.ToLower(strings.TrimPrefix(event.GetType().String(), "ORDER_EVENT_TYPE_")),
		e.Time().UTC(), data,
	})
}

// ListWebhooks returns every endpoint.
func (s *Server) ListWebhooks(
	ctx context.Context, _ *orderv1.ListWebhooksRequest,
) (*orderv1.ListWebhooksResponse, error) {
	statuses, err := s.Webhooks.Statuses(ctx)
	if err != nil {
		return nil, err
	}
	return &orderv1.ListWebhooksResponse{Webhooks: xslices.Map(statuses, webhookToProto)}, nil
}

// ReplayWebhook returns before the events are sent.
func (s *Server) ReplayWebhook(
	ctx context.Context, request *orderv1.ReplayWebhookRequest,
) (*orderv1.ReplayWebhookResponse, error) {
	if err := cmp.Or(
		check.OptionalKey("webhook_id", request.GetWebhookId()),
		wire.CheckTime("begin_time", request.GetBeginTime()),
	); err != nil {
		return nil, err
	}
	status, err := s.Webhooks.Replay(ctx, webhook.ID(request.GetWebhookId()), wire.Time(request.GetBeginTime()))
	if err != nil {
		return nil, err
	}
	return &orderv1.ReplayWebhookResponse{Webhook: webhookToProto(status)}, nil
}

func webhookToProto(s webhook.Status) *orderv1.Webhook {
	return &orderv1.Webhook{
		Id:              string(s.ID),
		Origin:          s.Origin,
		State:           orderv1.WebhookState(s.State),
		Waiting:         s.Waiting,
		Lag:             durationpb.New(s.Lag),
		SetAside:        s.SetAside,
		GivenUp:         s.GivenUp,
		Missed:          s.Missed,
		LastFailure:     s.LastFailure,
		LastFailureTime: wire.Timestamp(s.LastFailureTime),
		NextAttemptTime: wire.Timestamp(s.NextAttemptTime),
	}
}
