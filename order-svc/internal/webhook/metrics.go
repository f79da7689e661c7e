package webhook

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	attempts = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seckill_webhook_attempts_total", Help: "Requests to an endpoint, by whether it accepted them.",
	}, []string{"webhook", "result"})

	lagDesc = describe("seckill_webhook_lag_seconds",
		"How long the oldest event after an endpoint's cursor has waited.")
	setAsideDesc = describe("seckill_webhook_set_aside", "Events that an endpoint refused, and that are being retried.")
	givenUpDesc  = describe("seckill_webhook_given_up", "Events whose retries have run out.")
	missedDesc   = describe("seckill_webhook_missed", "Events that retention removed before an endpoint got them.")
)

func describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(name, help+" Every replica reports the same.", []string{"webhook"}, nil)
}

// Describe implements prometheus.Collector.
func (d *Deliveries) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{lagDesc, setAsideDesc, givenUpDesc, missedDesc} {
		descs <- desc
	}
}

// Collect reads MySQL, so that the figures are right while the jobs are failing. Without MySQL it reports none.
func (d *Deliveries) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	statuses, _ := d.Statuses(ctx)
	for _, s := range statuses {
		for desc, value := range map[*prometheus.Desc]float64{
			lagDesc: s.Lag.Seconds(), setAsideDesc: float64(s.SetAside), givenUpDesc: float64(s.GivenUp),
			missedDesc: float64(s.Missed),
		} {
			metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, string(s.ID))
		}
	}
}
